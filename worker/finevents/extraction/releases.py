"""Tell the release of a pledge or a freeze from a new one: they share their words."""

from bisect import bisect_left
from functools import cached_property
from typing import NamedTuple

from finevents.values.patterns import pattern

WORDS = ("质押", "冻结")

_HOLD = r"(?:质\s?押|冻\s?结)"
_RELEASE = (
    rf"(?:解\s?除\s?(?:了?(?:(?![并再及和后])[^,。;\s]|,(?=[0-9])){{0,24}}?){_HOLD}"
    rf"|{_HOLD}(?:登记|已经?|被|全部|部分)*\s?解\s?除|解\s?[押质冻])"
)
_CUE = pattern(
    # The day on which a pledge will end is part of every new pledge.
    rf"(?<!截)(?:至|直到|押到(?!期)|(?:到期|期满|还款|清偿)后|[未可若待]|尽快|争取|如果|能否|用于|届时)"
    rf"(?:(?!质押)[^,。;0-9]){{0,16}}?{_RELEASE}"
    rf"|{_RELEASE}(?:\s|登记|手续|的)*+(?:之(?!后)|日|为?止|时|前|条件)"
    rf"|(?P<release>{_RELEASE})"
    # An old pledge, a running total and the titles of other columns say nothing either.
    rf"|(?:此前|原|前期|之前|曾|累计|剩余|仍|尚)(?:(?!解)[^,。;]){{0,24}}?{_HOLD}"
    rf"|{_HOLD}(?:(?:[给予在于](?:(?!解)[^,。;]){{2,30}}?)?的(?![公通进基情])|式|率|比例|状态|[开起到期执登]|手续)"
    rf"|(?P<new>{_HOLD})"
)
_COLUMN = pattern(r"\s?的?(?:股份?)?\s?数\s?[量(\s]|\s?的?股份?\s?数")


class Cue(NamedTuple):
    start: int
    end: int
    is_release: bool


class Releases:
    """Every place where a text tells of a release, or of a new pledge or freeze."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _cues(self) -> list[Cue]:
        found = _CUE.finditer(self._text)
        return [Cue(*m.span(), m.lastgroup == "release") for m in found if m.lastgroup]

    @cached_property
    def exist(self) -> bool:
        return "解" in self._text and any(cue.is_release for cue in self._cues)

    def between(self, start: int, end: int) -> set[bool]:
        """Whether each cue that touches `text[start:end]` is a release."""
        first = max(bisect_left(self._cues, (start,)) - 1, 0)
        near = self._cues[first : bisect_left(self._cues, (end,))]
        return {cue.is_release for cue in near if cue.end > start}

    def column_above(self, place: int) -> bool | None:
        """Whether the column above holds released shares; None if the last cue is no title."""
        index = bisect_left(self._cues, (place,))
        cue = self._cues[index - 1] if index else None
        return cue.is_release if cue and _COLUMN.match(self._text, cue.end) else None
