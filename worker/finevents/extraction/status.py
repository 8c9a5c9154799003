"""Whether an event happened, is planned, is over or is denied, from the wording around it.

The rules decide for models that give no status. They overrule a model only on plain wording.
"""

import re
from functools import cached_property
from typing import NamedTuple

from finevents.catalogue import EventType
from finevents.extraction.records import Record
from finevents.extraction.releases import WORDS, Releases
from finevents.messages import Status
from finevents.text.document import Document
from finevents.values.patterns import pattern

_OVER = ("ended", "denied")  # their wording usually quotes the plan or the deal that is over
_REACH = 160  # how far from an event its own sentence is read
_SENTENCE_END = pattern("[。;!?】]")
_CLAUSE_END = pattern(r"[。;!?】,:]")
_TITLE = pattern(r"关\s?于[^。,;]{2,80}?公\s?告")

_CALLED_OFF = "终止|中止|取消|撤回|撤销|放弃|叫停|不再"
_ENDED_BEFORE = pattern(
    rf"(?<![未不否会])(?<!可能|排除|存在|是否|导致|面临|有权|合同|协议)(?:{_CALLED_OFF})(?![上挂])(?P<gap>(?:(?![并后再转改])[^,。;:\s]){{0,22}})\Z"
)
_ENDED_AFTER = pattern(
    rf"[^,。;:]{{0,20}}?(?<![未不否会])(?<!可能)(?:(?:{_CALLED_OFF})(?=[,。;\s】]|协议|$)|告吹|被否|遭\w{{0,3}}否决|撤诉|废标|作废)"
)
_OF_THE_EVENT = pattern("(?:了|筹划|实施|推进|本次|此次|参与|重大|资产|股[份权票]|对外|现金|要约)*")
_DATED = pattern(r"[0-9]日(?!起|晚|[早午]间|消息|讯|公告|披露)[^。]{0,40}\Z")
_DEAL_OFF = pattern("(?<![未不])终止(?![上挂])|告吹|被否|否决")
_EXPIRED = pattern(r"(?:期满|届满|到期)[^。]{0,40}?(?:未|没有)(?:实施|进行|通过\w{1,12})?\Z")
_HOLD_ENDING = pattern(
    f"{_CALLED_OFF}|(?:已|提前|完成)\\w{{0,4}}[购赎]回|释放|注销|失效|解除(?!质押|冻结)"
)
_ANY_ENDING = pattern(
    rf"{_CALLED_OFF}|解[除押质冻约]|撤|届满|期满|到期|过期|失效|否决|被否|未获|不予|告吹|[废流]标|作废|暂[缓停]|停止"
    "|搁[浅置]|失败|折戟|夭折|泡汤|退出|取得联系|恢复|购回|赎回|结束|终结|驳回|释放|和解|不参与|未能|黄了"
    "|[不未](?:批准|同意|通过|续)|拒绝|禁止|阻止"
)

_UNTRUE = "不属实|不实|失实|谣言|造谣|谣传|与事实不符|不符合事实|并无此事|纯属|子虚乌有|假消息"
_RUMOUR = "[网据]传|传[闻言出]|报道|消息|说法|流传"
_DENIED_BEFORE = pattern(
    r"(?<![未不])(?<!没有)(?:否认|辟谣)(?![^,。;]{0,8}(?:瞒|违规|内幕|责任|有关联))[^,。;]{0,20}\Z"
)
_DENIED_AFTER = pattern(
    rf"[^,。;]{{0,24}}?(?:(?:{_RUMOUR}|一事)[^,。;]{{0,8}}?)(?:{_UNTRUE})|(?:清算|重整|事故)?[”\x22]?[系为是属]?(?:{_UNTRUE})"
)
_DENIAL = pattern(rf"{_UNTRUE}|(?<![未不])否认|辟谣")
_NEGATED = pattern(
    r"(?:(?:承诺|保证)[^。;]{0,40}?不(?:会|再|主动)?(?:(?:以|通过)\w{2,16})?|(?:[并从尚]?未(?!来|能|经|按|及时|披露)|没有|不存在|不会|暂不|暂?无(?![偿锡限线形人效]))[^,。;]{0,14})\Z"
)
_ANY_DENIAL = pattern(rf"{_UNTRUE}|否认|澄清|谣|[不未没无]")
_CAN_OVERRULE = pattern(f"[拟已预]|完成|解[除押质冻]|{_CALLED_OFF}|{_UNTRUE}|否认|辟谣")
_CONFIRMED = pattern("(?<![未经])(?:确认|证实)(?![^。]{0,20}[不未没无])|确有|确实")
_IS_RUMOUR = pattern(_RUMOUR)

_PLAN = (
    r"(?<![模虚])拟|计划(?!已|的?实施[完结进]|期[限满间]|时间|数量|[完届到过])(?<!持股计划)(?<!管理计划)(?<!资管计划)(?<!信托计划)"
    r"|筹划|意向|有意|打算|考虑|洽谈|商谈|谈判|磋商|寻求|提议|预案|将要|即将|或将|有望|可能|[网据]传|传[闻出]"
    r"|消息称|据悉将|知情人士|候选人|预(?=中标|成交|披露|挂牌|\Z)|挂牌|试图|推进|愿意|欲|同意|决定|审议通过|承诺"
    r"|将(?=[于在自从以向为与对]|通过|继续|出资|斥资|择机|共同|\Z)"
)
_CUE = pattern(
    rf"(?P<plan>{_PLAN})|(?P<fact>已(?!发行)|(?<!拟)(?:完成|累计)(?!后)|首次|成功|正式|实际(?!控制))"
)
_PLAN_AFTER = pattern(
    r"(?:公司)?(?:股[份票])?的?(?:计划|预案|方案|意向|预披露|候选|公示|不超|不低于|不少于)(?![^,。;]{0,8}(?:完[成毕]|届满|过半|进展|结果))"
)
_SAID_OUTRIGHT = pattern(
    r"(?:(?P<plan>(?<![模虚原曾前])拟|(?<!前期|此前)预\Z)|(?<![含括])已(?:累计)?\Z|(?:已经?|宣布)完成了?)"
    r"(?:以|[斥出耗]资)?[-+0-9A-Za-z.,数近超千万亿美港欧元轮]*\Z"
)
_DONE_AFTER = pattern(r"[^,。;]{0,10}(?:完[成毕](?!后)|了)")


class _Verdict(NamedTuple):
    status: Status
    plain: bool = False


class Statuses:
    """The statuses of one document's records."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._text = document.text
        self._releases = Releases(document.text)
        self._has: dict[re.Pattern[str], bool] = {}

    def of(
        self, record: Record, event_type: EventType, place: int, *, in_table: bool, alone: bool
    ) -> Status:
        """`place` is where the event's main figure is; `alone`, that its type has no other."""
        if record.status in ("occurred", "planned") and not self._anywhere(_CAN_OVERRULE):
            return record.status
        is_hold = not set(WORDS).isdisjoint(event_type.triggers)
        released = is_hold and self._releases.exist
        verdict = self._release(record, place, in_table) if released else None
        if verdict and verdict.plain and (verdict.status == "ended" or record.status == "ended"):
            return verdict.status
        if not verdict or verdict.status != "ended":
            verdict = self._verdict(record, event_type, place, alone)
        overrules = verdict.plain and (verdict.status in _OVER or record.status not in _OVER)
        if record.status is None or overrules:
            return verdict.status
        # A model's "ended" or "denied" needs some word for it, anywhere in the item.
        if record.status == "ended" and not released:
            founded = self._anywhere(_HOLD_ENDING if is_hold else _ANY_ENDING)
        else:
            founded = record.status != "denied" or self._anywhere(_ANY_DENIAL)
        return record.status if founded else verdict.status

    def _anywhere(self, words: re.Pattern[str]) -> bool:
        if words not in self._has:
            self._has[words] = bool(words.search(self._text))
        return self._has[words]

    def _verdict(self, record: Record, event_type: EventType, place: int, alone: bool) -> _Verdict:
        words = event_type.triggers
        if record.trigger:
            words += (self._text[record.trigger.start : record.trigger.end],)
        trigger = record.trigger[:2] if record.trigger else self._nearest(words, place)
        own = self._wording(*trigger) if trigger else None
        if own and own.plain and own.status in _OVER:
            return own
        if trigger and self._is_denied_later(*trigger):
            return _Verdict("denied", plain=event_type.single)
        headline = self._headline_says(words)
        happened = own and own.status == "occurred"
        if headline and headline.status in _OVER and (alone or not happened):
            return headline._replace(plain=headline.plain and alone and not happened)
        if own and own.status in _OVER:
            return own
        if self._is_capped(record) and not (own and own.status == "planned"):
            return _Verdict("planned")
        if own and trigger:
            # A model can tie a figure to the trigger of another clause.
            start, end = self._around(trigger[0], _CLAUSE_END)
            return own._replace(plain=own.plain and start <= place < end)
        if headline and alone:
            return _Verdict(headline.status)
        start, _ = self._around(place, _SENTENCE_END)
        return (not trigger and _last_cue(self._text[start : place + 1])) or _Verdict("occurred")

    @cached_property
    def _headline(self) -> tuple[int, int]:
        """An announcement's title, or else a short first line or sentence."""
        opening = self._text[:300].partition("。")[0]
        if (title := _TITLE.search(opening)) and "《" not in opening[: title.start()]:
            return title.span()
        first = len(opening.partition("\n")[0].partition("】")[0])
        return 0, first if first <= 80 else 0

    def _headline_says(self, words: tuple[str, ...]) -> _Verdict | None:
        """What the headline says, if it says the same of each word that names the event."""
        headline = self._text[slice(*self._headline)]
        places = [(at, at + len(word)) for word in words if (at := headline.find(word)) >= 0]
        if not places:  # 终止重大资产重组 may name the deal by another word
            return _Verdict("ended") if _DEAL_OFF.search(headline) else None
        verdicts = [_wording(headline[:start], headline[end:]) for start, end in places]
        statuses = {verdict.status for verdict in verdicts if verdict}
        return next(filter(None, verdicts)) if len(statuses) == 1 else None

    def _nearest(self, words: tuple[str, ...], place: int) -> tuple[int, int] | None:
        start, end = self._around(place, _SENTENCE_END)
        before = [
            (at, at + len(w))
            for w in words
            if (at := self._text.rfind(w, start, place + len(w))) >= 0
        ]
        after = [(at, at + len(w)) for w in words if (at := self._text.find(w, place, end)) >= 0]
        return max(before, default=None) or min(after, default=None)

    def _around(self, place: int, boundary: re.Pattern[str]) -> tuple[int, int]:
        floor = self._document.body_start if place >= self._document.body_start else 0
        ceiling = (
            len(self._text) if floor or not self._document.body_start else self._document.body_start
        )
        start = max(place - _REACH, floor)
        for match in boundary.finditer(self._text, start, place):
            if not self._text[match.end() : match.end() + 3].isdigit() or match[0] != ",":
                start = match.end()
        end = boundary.search(self._text, place, place + _REACH)
        return start, min(end.end() if end else place + _REACH, ceiling)

    def _wording(self, start: int, end: int) -> _Verdict | None:
        first, last = self._around(start, _SENTENCE_END)
        if self._text.startswith("预", start):  # a trigger may include it: 预中标
            start += 1
        return _wording(self._text[first:start], self._text[end:last])

    def _release(self, record: Record, place: int, in_table: bool) -> _Verdict | None:
        """Reads outwards from the event until the text tells of releases or holds alone."""
        releases = self._releases
        ended, new = _Verdict("ended", plain=True), _Verdict("occurred", plain=True)
        title = releases.between(*self._headline)
        dated = "released_on" in record.arguments
        if in_table and (column := releases.column_above(place)) is not None:
            return ended if column or title == {True} else None if dated else new
        start, end = self._around(place, _SENTENCE_END)
        sentence = releases.between(start, end)
        trigger = releases.between(*record.trigger[:2]) if record.trigger else set()
        if sentence == {True}:
            return ended
        if sentence == {True, False}:
            first, last = self._around(place, _CLAUSE_END)
            clause = releases.between(first, last)
            if clause == {False} and True not in releases.between(last, end) and not dated:
                return new  # released first, then pledged
            if clause == {True} or trigger == {True}:
                return ended
        if title == {True} or trigger == {True}:
            return _Verdict("ended", plain=not sentence)
        return _Verdict("ended") if "released_on" in record.arguments else None

    def _is_denied_later(self, start: int, end: int) -> bool:
        """网传…破产。公司回应称消息不实。"""
        if not self._anywhere(_DENIAL):
            return False
        first, last = self._around(start, _SENTENCE_END)
        _, clause_end = self._around(start, _CLAUSE_END)
        return bool(
            _IS_RUMOUR.search(self._text, first, clause_end)
            and _DENIAL.search(self._text, end, last + _REACH)
            and not _CONFIRMED.search(self._text, first, last + _REACH)
        )

    def _is_capped(self, record: Record) -> bool:
        """Nobody reports a finished trade as 不超过300万股."""
        return any(
            "不超" in (words := self._text[max(m.start - 4, 0) : m.end]) or "不低于" in words
            for role in ("shares", "percent", "amount")
            for m in record.arguments.get(role, ())
        )


def _last_cue(before: str) -> _Verdict | None:
    cues = [cue.lastgroup for cue in _CUE.finditer(before)]
    return _Verdict("planned" if cues[-1] == "plan" else "occurred") if cues else None


def _wording(before: str, after: str) -> _Verdict | None:
    """What the words on either side of an event's trigger say."""
    near = before[-48:]
    if _DENIED_BEFORE.search(near) or _DENIED_AFTER.match(after):
        return _Verdict("denied", plain=True)
    if ended := _ENDED_BEFORE.search(near):
        return _Verdict("ended", plain=bool(_OF_THE_EVENT.fullmatch(ended["gap"])))
    if _ENDED_AFTER.match(after) or _EXPIRED.search(near):
        return _Verdict("ended")
    if _NEGATED.search(near):
        return _Verdict("denied")
    if said := _SAID_OUTRIGHT.search(near):
        return _Verdict("planned" if said["plan"] else "occurred", plain=True)
    if _PLAN_AFTER.match(after):
        return _Verdict("planned")
    cue = _last_cue(before)
    if _DONE_AFTER.match(after) and not (cue and cue.status == "planned" and "," not in near[-12:]):
        return _Verdict("occurred")
    return cue or (_Verdict("occurred") if _DATED.search(near) else None)
