"""Whether an event happened, is planned, is over or is denied, from the wording around it.

The rules decide for models that give no status. They overrule a model only on plain wording.
"""

import re
from functools import cached_property
from typing import NamedTuple

from finevents.catalogue import EventType
from finevents.extraction.records import Record
from finevents.messages import Status
from finevents.text.document import Document

_REACH = 160  # how far from an event its own sentence is read
_SENTENCE_END = re.compile("[。;!?】]")
_CLAUSE_END = re.compile(r"[。;!?】,:]")
_TITLE = re.compile(r"关\s?于[^。,;]{2,80}?公\s?告")

_RELEASE = r"解除(?:了|部分|全部|股[份票权]|司法|轮候|上述|的)*(?:质押|冻结)|(?:质押|冻结)(?:登记|已经?|被|全部|部分)*解除|解[押质冻]"
_RELEASED = re.compile(_RELEASE)
# When a pledge will end is part of every new pledge.
_NOT_YET = re.compile(
    rf"(?:至|到|直到|未|可以?|申请|尽快|争取|若|如|待|能否)[^,。;]{{0,24}}?(?:{_RELEASE})"
    rf"|(?:{_RELEASE})(?:登记|手续|的)*(?:之?日|为?止|时|前|条件)"
)
_EARLIER = re.compile(
    r"(?:此前|原先?|前期|之前|曾)[^,。;]{0,24}?(?:质押|冻结)|(?:质押|冻结)(?:[给予在于][^,。;]{2,30}?)?的"
)
_CALLED_OFF = "终止|中止|取消|撤回|撤销|放弃|叫停|不再"
_ENDED_BEFORE = re.compile(
    rf"(?<![未不否会])(?<!可能)(?:{_CALLED_OFF})(?![上挂])(?P<gap>(?:(?![并后再转改])[^,。;:\s]){{0,22}})\Z"
)
_ENDED_AFTER = re.compile(
    rf"[^,。;:]{{0,20}}?(?<![未不否会])(?<!可能)(?:(?:{_CALLED_OFF})(?=[,。;\s】]|协议|$)|告吹|被否|遭\w{{0,3}}否决|撤诉|废标|作废)"
)
_EXPIRED = re.compile(r"(?:期满|届满|到期)[^。]{0,40}?(?:未|没有)(?:实施|进行|通过\w{1,12})?\Z")
_ANY_ENDING = re.compile(
    rf"{_CALLED_OFF}|解[除押质冻约]|撤|届满|期满|到期|过期|失效|否决|被否|未获|不予|告吹|[废流]标|作废|暂[缓停]|停止"
    "|搁[浅置]|失败|折戟|夭折|泡汤|退出|取得联系|恢复|购回|赎回|结束|终结|驳回|释放|和解|不参与|未能|黄了"
)

_UNTRUE = "不属实|不实|失实|谣言|造谣|谣传|与事实不符|不符合事实|并无此事|纯属|子虚乌有|假消息"
_RUMOUR = "[网据]传|传[闻言出]|报道|消息|说法|流传"
_DENIED_BEFORE = re.compile(
    r"(?<![未不])(?<!没有)(?:否认|辟谣)(?![^,。;]{0,8}(?:瞒|违规|内幕|责任|有关联))[^,。;]{0,20}\Z"
)
_DENIED_AFTER = re.compile(
    rf"[^,。;]{{0,24}}?(?:(?:{_RUMOUR}|一事)[^,。;]{{0,8}}?)(?:{_UNTRUE})|(?:清算|重整)?[系为是属]?(?:{_UNTRUE})"
)
_DENIAL = re.compile(rf"{_UNTRUE}|(?<![未不])否认|辟谣")
_NEGATED = re.compile(
    r"(?:(?:承诺|保证)[^。;]{0,40}?不(?:会|再|主动)?(?:(?:以|通过)\w{2,16})?|(?:[并从尚]?未(?!来|能|经|按|及时|披露)|没有|不存在|不会|暂不|暂?无(?![偿锡限线形人]))[^,。;]{0,14})\Z"
)
_ANY_DENIAL = re.compile(rf"{_UNTRUE}|否认|澄清|谣|[不未没无]")
_IS_RUMOUR = re.compile(_RUMOUR)

_PLAN = (
    r"(?<![模虚])拟|计划(?!已|的?实施[完结进]|期[限满间]|时间|数量|[完届到过])(?<!持股计划)(?<!管理计划)(?<!资管计划)(?<!信托计划)"
    r"|筹划|意向|有意|打算|考虑|洽谈|商谈|谈判|磋商|寻求|提议|预案|将要|即将|或将|有望|可能|[网据]传|传[闻出]"
    r"|消息称|据悉将|知情人士|候选人|预(?=中标|成交|披露)|欲|同意|决定|审议通过|承诺"
    r"|将(?![其所持本该上述全部此有名下]|公司|[0-9]|[^,。;]{0,30}(?:质押|转让|出售|告上|诉至))"
)
_CUE = re.compile(rf"(?P<plan>{_PLAN})|(?P<fact>已(?!发行)|完成|累计|首次|成功|正式|实际(?!控制))")
_PLAN_AFTER = re.compile(
    r"(?:公司)?(?:股[份票])?的?(?:计划|预案|方案|意向|预披露|候选|公示|不超|不低于|不少于)(?![^,。;]{0,8}(?:完[成毕]|届满|过半|进展|结果))"
)
_DONE_AFTER = re.compile(r"[^,。;]{0,10}(?:完[成毕]|了)")


class _Verdict(NamedTuple):
    status: Status
    plain: bool = False


class Statuses:
    """The statuses of one document's records."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._text = document.text
        self._has: dict[re.Pattern[str], bool] = {}

    def of(self, record: Record, event_type: EventType, place: int, alone: bool) -> Status:
        """`place` is where the event's main figure is; `alone`, that its type has no other."""
        verdict = self._verdict(record, event_type, place, alone)
        if record.status is None or verdict.plain:
            return verdict.status
        needed = {"ended": _ANY_ENDING, "denied": _ANY_DENIAL}.get(record.status)
        return record.status if not needed or self._anywhere(needed) else verdict.status

    def _anywhere(self, pattern: re.Pattern[str]) -> bool:
        if pattern not in self._has:
            self._has[pattern] = bool(pattern.search(self._text))
        return self._has[pattern]

    def _verdict(self, record: Record, event_type: EventType, place: int, alone: bool) -> _Verdict:
        words = event_type.triggers
        if record.trigger:
            words += (self._text[record.trigger.start : record.trigger.end],)
        if releasable := {"质押", "冻结"}.intersection(event_type.triggers):
            if self._anywhere(_RELEASED) and (
                found := self._release(record, releasable.pop(), place)
            ):
                return found
        trigger = record.trigger[:2] if record.trigger else self._nearest(words, place)
        own = self._wording(*trigger) if trigger else None
        if own and own.plain:
            return own
        headline = self._headline_says(words)
        if (
            headline
            and headline.status in ("ended", "denied")
            and (alone or not own or own.status != "occurred")
        ):
            return headline._replace(
                plain=headline.plain and alone and not (own and own.status == "occurred")
            )
        if trigger and self._is_denied_later(*trigger):
            return _Verdict("denied", plain=event_type.single)
        if self._is_capped(record):
            return _Verdict("planned")
        return own or (headline if alone else None) or self._sentence_says(place)

    @cached_property
    def _headline(self) -> str:
        opening = self._text[:300]
        title = (
            _TITLE.search(opening, 0, 300)
            if "公告" in opening and "。" not in opening[:40]
            else None
        )
        if title and "。" not in opening[: title.start()] and "《" not in opening[: title.start()]:
            return "".join(title[0].split())
        first = re.split("[\n。】]|  ", opening, maxsplit=1)[0]
        return first if len(first) <= 80 else ""

    def _headline_says(self, words: tuple[str, ...]) -> _Verdict | None:
        """What the headline says, if it says the same each time that it names the event."""
        headline = self._headline
        places = [(at, at + len(word)) for word in words if (at := headline.find(word)) >= 0]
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
        return _wording(self._text[first:start], self._text[end:last])

    def _release(self, record: Record, word: str, place: int) -> _Verdict | None:
        """A release and a new pledge share their words, and often their sentence."""
        if record.trigger:
            around = self._text[max(record.trigger.start - 8, 0) : record.trigger.end + 8]
            own = min(record.trigger.start, 8)
            at_trigger = any(m.start() <= own < m.end() for m in _RELEASED.finditer(around))
        else:
            at_trigger = False
        start, end = self._around(place, _SENTENCE_END)
        sentence = _NOT_YET.sub("", "".join(self._text[start:end].split()))
        released, new = _releases_and_others(sentence, word)
        if released and (not new or at_trigger):
            return _Verdict("ended", plain=True)
        if released:
            first, last = self._around(place, _CLAUSE_END)
            clause = _NOT_YET.sub("", self._text[first:last])
            released, new = _releases_and_others(clause, word)
            if released != new:
                return _Verdict("ended" if released else "occurred")
        in_title, new_in_title = _releases_and_others(self._headline, word)
        if in_title and not new_in_title:
            return _Verdict("ended", plain=not new)
        return _Verdict("ended") if "released_on" in record.arguments else None

    def _is_denied_later(self, start: int, end: int) -> bool:
        """网传…破产。公司回应称消息不实。"""
        if not self._anywhere(_DENIAL):
            return False
        first, last = self._around(start, _SENTENCE_END)
        rumour = _IS_RUMOUR.search(self._text, first, last)
        answer = self._text[end : last + _REACH]
        return bool(rumour and _DENIAL.search(answer)) and not re.search(
            "确认|证实|确有|确实", answer
        )

    def _is_capped(self, record: Record) -> bool:
        """Nobody reports a finished trade as 不超过300万股."""
        return any(
            "不超" in (words := self._text[max(m.start - 4, 0) : m.end]) or "不低于" in words
            for role in ("shares", "percent", "amount")
            for m in record.arguments.get(role, ())
        )

    def _sentence_says(self, place: int) -> _Verdict:
        start, _ = self._around(place, _SENTENCE_END)
        return _last_cue(self._text[start:place]) or _Verdict("occurred")


def _releases_and_others(text: str, word: str) -> tuple[bool, bool]:
    rest, releases = _RELEASED.subn("", text)
    return releases > 0, word in _EARLIER.sub("", rest).replace("质押式", "")


def _last_cue(before: str) -> _Verdict | None:
    cues = [cue.lastgroup for cue in _CUE.finditer(before)]
    return _Verdict("planned" if cues[-1] == "plan" else "occurred") if cues else None


def _wording(before: str, after: str) -> _Verdict | None:
    """What the words on either side of an event's trigger say."""
    near = before[-48:]
    if _DENIED_BEFORE.search(near) or _DENIED_AFTER.match(after):
        return _Verdict("denied", plain=True)
    if ended := _ENDED_BEFORE.search(near):
        return _Verdict("ended", plain=len(ended["gap"]) <= 6 and not near.endswith("不再"))
    if _ENDED_AFTER.match(after) or _EXPIRED.search(near):
        return _Verdict("ended")
    if _NEGATED.search(near):
        return _Verdict("denied")
    if _PLAN_AFTER.match(after):
        return _Verdict("planned")
    cue = _last_cue(before)
    if _DONE_AFTER.match(after) and not (cue and cue.status == "planned" and "," not in near[-12:]):
        return _Verdict("occurred")
    return cue
