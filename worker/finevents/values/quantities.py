"""Shares, money, prices, percentages and plain numbers, as exact decimals."""

import re
from decimal import Decimal
from functools import cached_property

from finevents.catalogue import Kind
from finevents.text.document import Document
from finevents.values.figures import Excerpt, Figure
from finevents.values.headers import Label, Tables
from finevents.values.numerals import plain_number, read_numeral, write_decimal
from finevents.values.patterns import pattern
from finevents.values.units import COUNTERS, CURRENCIES, FOREIGN, HOME_CURRENCY, UNIT, measures
from finevents.values.value import UNSETTLED, Value, role_says

_WORDS = {"shares": "股", "money": "元"}
_FACTORS = {"‰": Decimal("0.1"), "成": Decimal(10)}
_DASH = pattern(r"[-~—–―至到]{1,2}(?:人民币)?")
_OPENS_A_RANGE = pattern(r"[-~—–―至到]|以上|\D{0,12}?(?:不|上限|下限|[最至][多少高低])")
_CLOSES_A_RANGE = pattern(
    r"[-~—–―至到](?:人民币)?\Z|(?:[于过超少多低高]|[上下]限)\D*[0-9].*[于过超少多低高限]"
)
_BETWEEN_BOUNDS = pattern(r"(?:股份|以上)?[,、]?[^\W0-9]{0,22}(?:\(含\))?")
_DIGITS_BEFORE = pattern(r"[0-9][0-9,.]*\Z")
_DIGITS_AFTER = pattern(r"(?:[,.]?[0-9])+")
_UNIT_AFTER = pattern(rf"[ \n]?[余多]?[百千万亿]{{0,3}}[ \n]?({UNIT})")
_BARE = pattern(r"[-0-9,. \n]+")
_WORDS_AFTER = pattern(
    rf"(?P<gap>[ \n])?(?P<scale>[余多]?[百千万亿]{{1,3}})?"
    rf"[ \n]?(?P<unit>{UNIT})?(?P<more>[^\W0-9])?"
)
_CELL_FOLLOWS = pattern(r"[ \n](?![至到])[^\W0-9]|[百千万亿元股成人天平]")
_UNIT_ON_NEXT_LINE = pattern(rf"[ \n]({UNIT}|[{COUNTERS}])")  # or the next line's first word
_IN_NUMBER = "0123456789.,"
# Cells that show their own edge when glued to a number: a date, or a fraction such as 0.29.
_STARTS_A_CELL = pattern(r"(?:19|20)[0-9]{2}\s?(?:[年-]|[/.][0-9]{1,2}[/.])|(?<=0)0\.[0-9]")
_ENDS_A_CELL = pattern(r"[0-9]{4}[-/.][0-9]{2}[-/.][0-9]{2}\Z|,[0-9]{3}\Z")
_STATED = pattern(r"([0-9][0-9,.]{0,24}+)\s?([万亿]?)\s?([股元])(?!东)")
_LATIN_SCALE = pattern(r"(?i:[mb]illion|[mb]n?\b|k\b)", re.ASCII)
_OTHER_CURRENCY = pattern(r"\w{0,5}?(?:[元盾币镑]|克朗|比索|卢比|法郎|先令|里亚尔|第纳尔)")
_MINUS = pattern(r"(?:^|[为达约:(\t])[-−负]\Z")
# As 万股, this many would be a billion shares; as a count of shares it is everyday.
_SURELY_A_COUNT = 100_000
_MOST_SHARES_IN_A_TABLE = 10**10


class Quantities:
    """Reads the numbers of one document."""

    def __init__(self, document: Document, tables: Tables) -> None:
        self._text = document.text
        self._tables = tables

    def read(self, start: int, end: int, kind: Kind, role: str) -> Value:
        if not (whole := self._whole_number(start, end, kind)):
            return UNSETTLED
        start, end = whole
        closed = bool(_CELL_FOLLOWS.match(self._text, end)) and self.is_bare(start, end, kind)
        if other := _UNIT_ON_NEXT_LINE.match(self._text, end):
            closed = closed or not measures(other[1], kind)
        excerpt = Excerpt(self._text, start, end, closed=closed)
        ends = _ends(excerpt, kind)
        numbers = [figure.number for figure in ends if figure.number is not None]
        if not ends or len(numbers) < len(ends):
            return UNSETTLED
        unit = next((f.unit for f in reversed(ends) if f.unit), "")
        currency = next((f.currency for f in ends if f.currency), "")
        if unit and not measures(unit, kind):
            return UNSETTLED
        if not unit and not ends[-1].scale:
            if _LATIN_SCALE.match(excerpt.text, ends[-1].end):
                return UNSETTLED
            if not (label := self._label(start, end, numbers[-1], kind, bool(currency))):
                return UNSETTLED
            numbers, unit = [number * label.scale for number in numbers], label.unit
        elif not unit and kind == "percent":
            return UNSETTLED
        if kind == "percent":
            numbers = [number * _FACTORS.get(unit, 1) for number in numbers]
        if kind != "shares" and _MINUS.search(excerpt.text[excerpt.start - 1 : ends[0].start]):
            numbers[0] = -numbers[0]
        name = self._unit_name(kind, currency or unit, start)
        if (
            not unit
            and not currency
            and kind != "shares"
            and _ends_in_other_words(excerpt, ends[-1])
        ):
            name = None
        if len(numbers) == 1:
            return Value(write_decimal(numbers[0]), None, name, ends[0].bound)
        low, high = (write_decimal(number) for number in sorted(numbers))
        if role_says(role, "high", "max"):
            return Value(high, None, name)
        return Value(low, None if role_says(role, "low", "min") else high, name)

    def is_bare(self, start: int, end: int, kind: Kind) -> bool:
        """Whether the span is a number with no unit in or after it, as in a table's cell.

        The next cell may begin like a unit: 1200 万联证券, 880 元达信托.
        """
        after = _WORDS_AFTER.match(self._text, end)
        if not after or not _BARE.fullmatch(self._text, start, end):
            return False
        fits = after["unit"] and measures(after["unit"], kind)
        if not after["more"] or (fits and after["scale"]):
            return not (after["scale"] or after["unit"])
        if not fits and (after["gap"] or not (after["scale"] or after["unit"])):
            return True
        return self._tables.label(start, end, kind) is not None

    def _whole_number(self, start: int, end: int, kind: Kind) -> tuple[int, int] | None:
        """Widens a span that cuts through a number; None if its true extent is unclear.

        Flattening glues a table's cells together: 5.32 and 1165100 become 5.321165100. Where a
        model cuts that is a guess, unless the prose has the same figure.
        """
        text = self._text
        before = text[start] in _IN_NUMBER and _DIGITS_BEFORE.search(
            text, max(start - 24, 0), start
        )
        after = text[end - 1] in _IN_NUMBER and _DIGITS_AFTER.match(text, end, end + 24)
        if (
            before
            and text[start].isdigit()
            and _ENDS_A_CELL.search(text, max(start - 10, 0), start)
        ):
            before = None
        if after and _STARTS_A_CELL.match(text, end):
            after = None
        if after and "." in text[start : end + 1] and not after[0].strip(".0"):
            after = None if not _UNIT_AFTER.match(text, after.end()) else after  # 24.5 of 24.50
        if not before and not after:
            return start, end
        first, last = before.start() if before else start, after.end() if after else end
        run = _DIGITS_AFTER.match(text, first, last)
        if run and plain_number(run[0]) is not None and text[first - 1 : first] != "/":
            unit = _UNIT_AFTER.match(text, run.end())
            in_prose = measures(unit[1], kind) if unit else not text[start:end].isascii()
            at_separator = not {text[start - 1 : start], text[end : end + 1]}.isdisjoint(",.")
            if in_prose or self._tables.cell(start) or (at_separator and not unit):
                return first, last
        number = plain_number(text[start:end])
        return (start, end) if number and self._scale_in_prose(number, kind) else None

    def _label(
        self, start: int, end: int, number: Decimal, kind: Kind, has_currency: bool
    ) -> Label | None:
        """The unit of a bare number: from its header, or else from the same figure in prose."""
        label = self._tables.label(start, end, kind)
        if kind == "shares" and label:
            shares = number * label.scale
            if shares % 1 or (label.scale > 1 and shares >= _MOST_SHARES_IN_A_TABLE):
                label = None  # the header and the cell contradict each other
        if label or kind == "percent":
            return label
        if kind in ("price", "number") or has_currency:
            return Label(1, "")
        if scale := self._scale_in_prose(number, kind):
            return Label(scale, _WORDS[kind])
        is_count = kind == "shares" and number >= _SURELY_A_COUNT and not number % 1
        return Label(1, "股") if is_count else None

    def _scale_in_prose(self, number: Decimal, kind: Kind) -> int | None:
        scales = [s for s in (1, 10**4) if (number * s, _WORDS.get(kind)) in self._stated]
        return scales[0] if len(scales) == 1 else None

    @cached_property
    def _stated(self) -> set[tuple[Decimal | None, str]]:
        return {(read_numeral(m[1] + m[2]), m[3]) for m in _STATED.finditer(self._text)}

    def _unit_name(self, kind: Kind, unit: str, position: int) -> str | None:
        if kind in ("shares", "percent"):
            return kind
        if kind == "number":
            return "years" if unit.endswith("岁") else None
        if unit:
            return HOME_CURRENCY if unit in ("元", "圆", "块") else CURRENCIES.get(unit)
        foreign = FOREIGN.search(self._text, max(position - 200, 0), position + 200)
        return None if foreign else HOME_CURRENCY


def _ends_in_other_words(excerpt: Excerpt, figure: Figure) -> bool:
    """Whether what follows a figure without a unit may be a currency that is not on our list."""
    rest = excerpt.text[figure.end : excerpt.end].removesuffix("左右").removesuffix("以上")
    return rest.isalpha() or bool(_OTHER_CURRENCY.match(excerpt.text, figure.end))


def _ends(excerpt: Excerpt, kind: Kind) -> list[Figure]:
    """The span's figure, or both ends of the range that it is part of."""
    inside = excerpt.figures(excerpt.start, excerpt.end)
    figures = (
        [f for f in inside if f.unit and measures(f.unit, kind)]
        or [f for f in inside if f.numeral[0].isdigit()]
        or inside
    )
    if not figures:
        return []
    figure = figures[0]
    opens = _OPENS_A_RANGE.match(excerpt.text, figure.end)
    after = excerpt.figures(figure.end, figure.end + 26) if opens else []
    if after and (pair := _range(excerpt, figure, after[0], kind)) is not None:
        return pair
    if _CLOSES_A_RANGE.search(excerpt.text, 0, figure.start):
        before = [f for f in excerpt.figures(0, figure.start) if f.end <= figure.start]
        if before and (pair := _range(excerpt, before[-1], figure, kind)) is not None:
            return pair
    digits_beside = excerpt.text[figure.end : figure.end + 2].strip(",. \t").isdigit()
    split = any(excerpt.text[f.end : figure.start] in (",", ".", " ", "\t") for f in inside)
    return [] if split or (digits_beside and figure.end < excerpt.end) else [figure]


def _range(excerpt: Excerpt, first: Figure, second: Figure, kind: Kind) -> list[Figure] | None:
    """None if the two are no range, and no ends at all if they are one that makes no sense."""
    between = excerpt.text[first.end : second.start]
    if any(f.unit and not measures(f.unit, kind) for f in (first, second)):
        return None
    if first.number is None or second.number is None:
        return None
    if {first.bound, second.bound} == {"min", "max"} and _BETWEEN_BOUNDS.fullmatch(between):
        ordered = (first.number < second.number) == (first.bound == "min")
        return [first, second] if ordered and (second.unit or second.scale) else None
    in_span = excerpt.start <= first.start and second.start < excerpt.end
    if not _DASH.fullmatch(between) or not (in_span or second.unit or second.scale):
        return None
    # 1-2亿元 shares its scale; 8000元-1万元 and 5000万-1亿元 do not.
    if second.scale and not first.unit and not set(first.scale) & set("万亿"):
        big = second.scale if first.numeral[0].isdigit() else second.scale.lstrip("十百千")
        first = first._replace(number=read_numeral(first.numeral + big))
    if first.number is not None and first.number <= second.number:
        return [first, second]
    return [] if in_span else None
