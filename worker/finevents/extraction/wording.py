"""What the words on either side of an event's trigger say about its status."""

import re
from typing import NamedTuple

from finevents.messages import Status
from finevents.values.patterns import pattern

CALLED_OFF = "终止|中止|取消|撤回|撤销|放弃|叫停|不再"
UNTRUE = (
    "不属实|不实(?![施行际])|失实|谣言|造谣|谣传|与事实不符|不符合事实"
    "|并无此事|子虚乌有|假消息|捏造"
)
RUMOUR = "[网据]传|传[闻言出]|报道|消息|说法|流传"

_DENIED_BEFORE = pattern(
    r"(?<![未不])(?<!没有)(?:否认|辟谣)(?![^,。;]{0,8}(?:瞒|违规|内幕|责任|有关联))[^,。;]{0,20}\Z"
)
_DENIED_AFTER = pattern(
    rf"[^,。;]{{0,24}}?(?:{RUMOUR}|一事)[^,。;]{{0,8}}?(?:{UNTRUE})"
    rf"|(?:清算|重整|事故)?[”\x22]?(?:[系为是属]|纯属)?(?:{UNTRUE})"
)
_NEGATED = pattern(
    r"(?:(?:承诺|保证)[^。;]{0,40}?不(?:会|再|主动)?(?:(?:以|通过)\w{2,16})?"
    r"|(?:未(?!来|能|经|按|及时|披露)|没有|不存在|不会|暂不|无(?![偿锡限线形人效法力]))"
    r"[^,。;]{0,14})\Z"
)

_FOR_REAL = "(?<![未不否会])(?<!可能|排除|存在|是否|导致|面临|有权)"
_ENDED_BEFORE = pattern(
    rf"{_FOR_REAL}(?<!合同|协议)(?:{CALLED_OFF})(?![上挂])"
    r"(?P<gap>(?:(?![并后再转改])[^,。;:\s]){0,22})\Z"
)
_OF_THE_EVENT = pattern("(?:了|筹划|实施|推进|本次|此次|参与|重大|资产|股[份权票]|对外|现金|要约)*")
_ENDED_AFTER = pattern(
    rf"[^,。;:]{{0,20}}?{_FOR_REAL}"
    rf"(?:(?:{CALLED_OFF})(?=[,。;\s】]|协议|$)|告吹|被否|遭\w{{0,3}}否决|撤诉|废标|作废)"
)
_EXPIRED = pattern(r"(?:期满|届满|到期)[^。]{0,40}?(?:未|没有)(?:实施|进行|通过\w{1,12})?\Z")
# A court ends a reorganisation's procedure when it approves the plan, or declares bankruptcy.
_PROCEDURE = pattern("(?:重整|和解)?(?:程序|计划的?执行)")

_SAID_OUTRIGHT = pattern(
    r"(?:(?P<plan>(?<![模虚原曾前])拟|(?<!前期|此前)预\Z)"
    r"|(?<![含括])已(?:累计)?\Z|(?:已经?|宣布)完成了?)"
    r"(?:以|[斥出耗]资)?[-+0-9A-Za-z.,数近超千万亿美港欧元轮]*\Z"
)
_CUE = pattern(
    r"""(?P<plan>
        (?<![模虚])拟|筹划|意向|有意|打算|考虑|洽谈|商谈|谈判|磋商|寻求|试图|推进|愿意|欲
      | (?<!持股|管理|资管|信托)计划(?!已|的?实施[完结进]|期[限满间]|时间|数量|[完届到过])
      | 提议|预案|同意|决定|审议通过|承诺|挂牌|候选人|预(?=中标|成交|披露|\Z)
      | 将要|即将|或将|有望|可能|[网据]传|传[闻出]|消息称|知情人士
      | 将(?=[于在自从以向为与对]|通过|继续|出资|斥资|择机|共同|\Z)  # not 将股份质押
    )|(?P<fact>已(?!发行)|(?<!拟)(?:完成|累计)(?!后)|首次|成功|正式|实际(?!控制))""",
    re.VERBOSE,
)
_PLAN_AFTER = pattern(
    r"(?:公司)?(?:股[份票])?的?(?:计划|预案|方案|意向|预披露|候选|公示|不超|不低于|不少于)"
    r"(?![^,。;]{0,8}(?:完[成毕]|届满|过半|进展|结果|执行|草案))"
)
_DONE_AFTER = pattern(r"[^,。;]{0,10}(?:完[成毕](?!后)|了)")
_DATED = pattern(r"[0-9]日(?!起|晚|[早午]间|消息|讯|公告|披露)[^。]{0,40}\Z")


class Verdict(NamedTuple):
    """`plain` wording leaves no doubt, and so counts for more than a model's answer."""

    status: Status
    plain: bool = False


def last_cue(before: str) -> Verdict | None:
    cues = [cue.lastgroup for cue in _CUE.finditer(before)]
    return Verdict("planned" if cues[-1] == "plan" else "occurred") if cues else None


def read_wording(before: str, after: str) -> Verdict | None:
    near = before[-48:]
    if _DENIED_BEFORE.search(near) or _DENIED_AFTER.match(after):
        return Verdict("denied", plain=True)
    if (ended := _ENDED_BEFORE.search(near)) and not _PROCEDURE.match(after):
        return Verdict("ended", plain=bool(_OF_THE_EVENT.fullmatch(ended["gap"])))
    if _ENDED_AFTER.match(after) or _EXPIRED.search(near):
        return Verdict("ended")
    if _NEGATED.search(near):
        return Verdict("denied")
    if said := _SAID_OUTRIGHT.search(near):
        return Verdict("planned" if said["plan"] else "occurred", plain=True)
    if _PLAN_AFTER.match(after):
        return Verdict("planned")
    cue = last_cue(before)
    if _DONE_AFTER.match(after) and not (cue and cue.status == "planned" and "," not in near[-12:]):
        return Verdict("occurred")
    return cue or (Verdict("occurred") if _DATED.search(near) else None)
