"""Whether an event happened, is planned, is over or is denied, from the wording around it.

The rules decide for models that give no status. They overrule a model only on plain wording.
"""

import re
from functools import cached_property

from finevents.catalogue import EventType
from finevents.extraction.records import Record
from finevents.extraction.releases import WORDS, Releases
from finevents.extraction.wording import CALLED_OFF, RUMOUR, UNTRUE, Verdict, last_cue, read_wording
from finevents.messages import Status
from finevents.text.document import Document
from finevents.values.patterns import pattern

_OVER = ("ended", "denied")  # their wording usually quotes the plan or the deal that is over
_REACH = 160  # how far from an event its own sentence is read
_SENTENCE_END = pattern("[。;!?】]")
_CLAUSE_END = pattern(r"[。;!?】,:]")
_TITLE = pattern(r"关\s?于[^。,;]{2,80}?公\s?告")

_CAN_OVERRULE = pattern(f"[拟已预]|完成|解[除押质冻]|{CALLED_OFF}|{UNTRUE}|否认|辟谣")
_DEAL_OFF = pattern("(?<![未不])终止(?![上挂])|告吹|被否|否决")
_PLAN_COLUMN = pattern(r"拟|不超|计划\w{2}(?:数量|股数|金额)")
_IS_RUMOUR = pattern(RUMOUR)
_DENIAL = pattern(rf"{UNTRUE}|(?<![未不])否认|辟谣")
_CONFIRMED = pattern("(?<![未经])(?:确认|证实)(?![^。]{0,20}[不未没无])|确有|确实")

# Every word that could be the ground for a model's "ended" or "denied".
_HOLD_ENDING = pattern(
    rf"{CALLED_OFF}|(?:已|提前|完成)\w{{0,4}}[购赎]回|释放|注销|失效|解除(?!质押|冻结)"
)
_ANY_ENDING = pattern(
    f"{CALLED_OFF}|解[除押质冻约]|撤|届满|期满|到期|过期|失效|否决|被否|未获|不予|告吹|[废流]标"
    "|作废|暂[缓停]|停止|搁[浅置]|失败|折戟|夭折|泡汤|退出|取得联系|恢复|购回|赎回|结束|终结|驳回"
    "|释放|和解|不参与|未能|黄了|[不未](?:批准|同意|通过|续)|拒绝|禁止|阻止"
)
_ANY_DENIAL = pattern(f"{UNTRUE}|否认|澄清|谣|[不未没无]")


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
        if in_table and verdict == Verdict("planned") and not self._is_table_of_plans(place):
            verdict = Verdict("occurred")  # the trades under a plan, in a report of its progress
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

    def _verdict(self, record: Record, event_type: EventType, place: int, alone: bool) -> Verdict:
        words = event_type.triggers
        if record.trigger:
            words += (self._text[record.trigger.start : record.trigger.end],)
        trigger = record.trigger[:2] if record.trigger else self._nearest(words, place)
        own = self._wording(*trigger) if trigger else None
        if own and own.plain and own.status in _OVER:
            return own
        if trigger and self._is_denied_later(*trigger):
            return Verdict("denied", plain=event_type.single)
        headline = self._headline_says(words)
        happened = own and own.status == "occurred"
        if headline and headline.status in _OVER and (alone or not happened):
            return headline._replace(plain=headline.plain and alone and not happened)
        if own and own.status in _OVER:
            return own
        if self._is_capped(record) and not (own and own.status == "planned"):
            return Verdict("planned")
        if own and trigger:
            # A model can tie a figure to the trigger of another clause.
            sole = alone and self._text.count(self._text[slice(*trigger)]) == 1
            start, end = self._around(trigger[0], _SENTENCE_END if sole else _CLAUSE_END)
            return own._replace(plain=own.plain and start <= place < end)
        if headline and alone:
            return Verdict(headline.status)
        start, _ = self._around(place, _SENTENCE_END)
        return (not trigger and last_cue(self._text[start : place + 1])) or Verdict("occurred")

    @cached_property
    def _headline(self) -> tuple[int, int]:
        """An announcement's title, or else a short first line or sentence."""
        opening = self._text[:300].partition("。")[0]
        if (title := _TITLE.search(opening)) and "《" not in opening[: title.start()]:
            return title.span()
        first = len(opening.partition("\n")[0].partition("】")[0])
        return 0, first if first <= 80 else 0

    def _headline_says(self, words: tuple[str, ...]) -> Verdict | None:
        """What the headline says, if it says the same of each word that names the event."""
        headline = self._text[slice(*self._headline)]
        places = [(at, at + len(word)) for word in words if (at := headline.find(word)) >= 0]
        if not places:  # 终止重大资产重组 may name the deal by another word
            return Verdict("ended") if _DEAL_OFF.search(headline) else None
        verdicts = [read_wording(headline[:start], headline[end:]) for start, end in places]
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

    def _wording(self, start: int, end: int) -> Verdict | None:
        first, last = self._around(start, _SENTENCE_END)
        if self._text.startswith("预", start):  # a trigger may include it: 预中标
            start += 1
        return read_wording(self._text[first:start], self._text[end:last])

    def _release(self, record: Record, place: int, in_table: bool) -> Verdict | None:
        """Reads outwards from the event until the text tells of releases or holds alone."""
        releases = self._releases
        ended, new = Verdict("ended", plain=True), Verdict("occurred", plain=True)
        title = releases.between(*self._headline)
        dated = "released_on" in record.arguments
        if in_table and (column := releases.column_above(place)) is not None:
            return ended if column or title == {True} else None if dated else new
        start, end = self._around(place, _SENTENCE_END)
        sentence = releases.between(start, end)
        trigger = releases.between(*record.trigger[:2]) if record.trigger else set()
        if sentence == {True} and not (in_table and title == {False}):
            return ended
        if sentence == {True, False}:
            first, last = self._around(place, _CLAUSE_END)
            clause = releases.between(first, last)
            if clause == {False} and True not in releases.between(last, end) and not dated:
                return new  # released first, then pledged
            if clause == {True} or trigger == {True}:
                return ended
        if title == {True} or trigger == {True}:
            return Verdict("ended", plain=not sentence)
        return Verdict("ended") if dated else None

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

    def _is_table_of_plans(self, place: int) -> bool:
        return bool(_PLAN_COLUMN.search(self._text, *self._around(place, _SENTENCE_END)))

    def _is_capped(self, record: Record) -> bool:
        """Nobody reports a finished trade as 不超过300万股."""
        return any(
            "不超" in (words := self._text[max(m.start - 4, 0) : m.end]) or "不低于" in words
            for role in ("shares", "percent", "amount")
            for m in record.arguments.get(role, ())
        )
