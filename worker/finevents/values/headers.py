"""The unit that a table gives to a bare number: in HTML, and in tables flattened to text."""

import re
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from finevents.catalogue import Kind
from finevents.text.document import Document
from finevents.text.tables import Cell
from finevents.values.numerals import read_numeral
from finevents.values.patterns import pattern
from finevents.values.units import CURRENCIES, CURRENCY, measures

_ROW = 240  # the most characters of a row that are looked at on either side of a cell
_KINDS: tuple[Kind, ...] = ("shares", "money", "price", "percent")
_LABEL = (
    rf"(?P<currency>{CURRENCY})?[\s,/]?(?P<scale>[十百千万亿]{{0,2}})\s?"
    rf"(?P<unit>{CURRENCY}|[元股%])?(?P<each>\s?/\s?\w)?(?:[\s,]?(?P<after>{CURRENCY}|含税))?"
)
_BRACKETED = pattern(rf"[(【\[]\s?(?:\w{{0,2}}单位\s?:?\s?)?{_LABEL}\s?[)】\]]")
_WHOLE_CELL = pattern(rf"\s*{_LABEL}\s*")
_AFTER_COLUMN = pattern(rf"\s?(?:\([^()]{{1,12}}\)\s?)??[(/【\[]?\s?(?:单位:)?{_LABEL}(?(unit)|\))")
_COLUMN = pattern(
    r"(?=[股份数总金价对余额均单比占(])(?:(?P<unnamed>(?=\([^()]{0,4}[元股%万][^()]{0,4}\)))|(?P<shares>(?:股\s?份?|份|总)\s?数\s?量?|数\s?量)"
    r"|(?P<money>[金总余]\s?额|价\s?款|[总对]\s?价|额\s?度)"
    r"|(?P<price>(?:[均单]\s?价|价\s?格)(?:区间)?)|(?P<percent>比\s?例|占\s?比))"
    r"(?!\s?的?\s?(?:占(?!\s?[公其总比])|比))"
)
_UNIT_LINE = pattern(rf"单\s?位\s?[:为]\s?((?:{CURRENCY}|[十百千万亿元股%、,;/ ]|币种:){{1,30}})")
_UNIT_LINE_ITEM = pattern(rf"(?=[^\s,/]){_LABEL}")
# A page's boilerplate often lands between a flattened header and its rows.
_TABLE_END = pattern(r"。(?<![漏致任]。)|\n\(?[一二三四五六七八九十]{1,2}[、)]|\n[0-9]、")
_DATA = pattern(r"[0-9](?:[0-9.,]|\s)(?!%?以上)")
_DATE = r"[0-9]{4}\s?[-/.年]\s?[0-9]{1,2}\s?[-/.月]\s?[0-9]{1,2}|[0-9]+个?[年月日]"
_CELL_NUMBER = pattern(rf"{_DATE}|([0-9][0-9,.]*(?:[-~][0-9.]+)?)")
_TOTAL = pattern(r"(?:(?P<line>(?<![^\n]))|)[合总小共]\s?计:?(?P<cells>[-—–/\s0-9.,%万亿股元]*)\Z")


class Label(NamedTuple):
    """万股 is a scale of 10,000 and the unit 股."""

    scale: int
    unit: str


class _Column(NamedTuple):
    kind: Kind
    label: Label | None


class _Header(NamedTuple):
    end: int
    columns: list[_Column]


def _label(match: re.Match[str] | None) -> Label | None:
    if not match or not (match["scale"] or match["unit"]):
        return None
    scale = read_numeral(match["scale"]) if match["scale"] else 1
    currency = next((match[n] for n in ("currency", "after") if match[n] in CURRENCIES), None)
    unit = "元" if (match["each"] or "").endswith("元") else match["unit"]  # 股/元, a slip
    return Label(int(scale), currency or unit or "") if scale else None


def _fits(label: Label, kind: Kind) -> bool:
    return measures(label.unit, kind) if label.unit else kind != "percent"


class Tables:
    """Each index is built when it is first needed, in one pass over the text."""

    def __init__(self, document: Document) -> None:
        self._text = document.text
        self._cells = document.cells

    def label(self, start: int, end: int, kind: Kind) -> Label | None:
        """The unit of the bare number `text[start:end]`; None if no header settles it."""
        cell = self.cell(start)
        if cell and (label := self._from_grid(cell, kind)):
            return label
        if header := self._header(start, kind):
            labels = {c.label for c in header.columns if c.kind == kind}
            if len(labels) > 1 and (column := self._aligned(header, start, end, kind)):
                labels = {column.label}
            elif cell and (cell.table, -1) in self._grid_labels[0]:
                labels = set()  # other columns of this grid have units, and this one has none
            if stated := {label for label in labels if label}:
                return stated.pop() if len(stated) == 1 else None
        return self._from_unit_line(start, cell, kind)

    def table(self, start: int, kind: Kind) -> int | None:
        """A number that is the same for all cells of a table."""
        if cell := self.cell(start):
            return -1 - cell.table
        header = self._header(start, kind)
        return header.end if header else None

    def in_total_row(self, start: int, bare: bool) -> bool:
        line = self._text.rfind("\n", max(start - _ROW, 0), start) + 1
        if self.cell(start):
            cells = self._text[max(line, start - _ROW) : start].replace(" ", "").split("\t")
            return any(c.rstrip(":").endswith(("合计", "总计", "小计", "共计")) for c in cells[:-1])
        if self._text.find("计", max(start - 60, 0), start) < 0:
            return False
        total = _TOTAL.search(self._text, max(start - 60, 0), start)
        if not total:
            return False
        # In prose, 合计 300万股 is an ordinary way to state an amount.
        return bare or bool(total["cells"].strip("\n" if total["line"] is not None else " \n"))

    def cell(self, position: int) -> Cell | None:
        index = bisect_right(self._cell_starts, position) - 1
        return self._cells[index] if index >= 0 and position < self._cells[index].end else None

    @cached_property
    def _cell_starts(self) -> list[int]:
        return [cell.start for cell in self._cells]

    @cached_property
    def _grid_labels(self) -> tuple[dict[tuple[int, int], list[tuple[int, Label]]], ...]:
        """Labels with their positions, by table and column (-1 for any), and by table and row."""
        columns, rows = defaultdict(list), defaultdict(list)
        for cell in self._cells:
            text = self._text[cell.start : cell.end]
            if len(text) > 60 or text.isascii():
                continue
            if label := _label(_WHOLE_CELL.fullmatch(text)):
                rows[cell.table, cell.row].append((0, label))  # a column of units
            elif "单位:" in text.partition("(")[0]:
                continue
            elif label := _label(_BRACKETED.search(text)) or self._column_label(text):
                rows[cell.table, cell.row].append((cell.start, label))
            if label:
                for column in (-1, *range(cell.column, cell.column + cell.columns)):
                    columns[cell.table, column].append((cell.start, label))
        return dict(columns), dict(rows)

    @staticmethod
    def _column_label(text: str) -> Label | None:
        column = _COLUMN.search(text)
        return _label(_AFTER_COLUMN.match(text, column.end())) if column else None

    def _from_grid(self, cell: Cell, kind: Kind) -> Label | None:
        columns, rows = self._grid_labels
        for labels in (rows.get((cell.table, cell.row)), columns.get((cell.table, cell.column))):
            index = bisect_right(labels or [], cell.start, key=lambda found: found[0])
            if labels and index and _fits(labels[index - 1][1], kind):
                return labels[index - 1][1]
        return None

    @cached_property
    def _headers(self) -> dict[Kind, list[_Header]]:
        """Runs of column titles with no data between them, under each kind that they have."""
        runs: list[_Header] = []
        labelled_to = 0
        for match in _COLUMN.finditer(self._text):
            label = _label(found := _AFTER_COLUMN.match(self._text, match.end()))
            kind = next((k for k in _KINDS if match[k]), _KINDS[0])
            if match["unnamed"] is not None and (not label or match.start() < labelled_to):
                continue
            labelled_to = found.end() if found else 0
            if label and not _fits(label, kind):  # 数量(万元): the unit knows better
                kind = next(k for k in _KINDS if _fits(label, k))
            joins = runs and not (
                _DATA.search(self._text, runs[-1].end, match.start())
                or _TABLE_END.search(self._text, runs[-1].end, match.start())
                or len(runs[-1].columns) > 40
            )
            columns = runs.pop().columns if joins else []
            runs.append(_Header(match.end(), [*columns, _Column(kind, label)]))
        return {k: [r for r in runs if any(c.kind == k for c in r.columns)] for k in _KINDS}

    @cached_property
    def _table_ends(self) -> list[int]:
        return [m.start() for m in _TABLE_END.finditer(self._text) if not self.cell(m.start())]

    def _unbroken(self, start: int, end: int) -> bool:
        return bisect_right(self._table_ends, start) == bisect_right(self._table_ends, end)

    def _header(self, position: int, kind: Kind) -> _Header | None:
        headers = self._headers.get(kind, [])
        index = bisect_right(headers, position, key=lambda header: header.end)
        if index and self._unbroken(headers[index - 1].end, position):
            return headers[index - 1]
        return None

    def _aligned(self, header: _Header, start: int, end: int, kind: Kind) -> _Column | None:
        """The column of a cell whose line has exactly one number for each column."""
        first = max(self._text.rfind("\n", max(start - _ROW, 0), start), start - _ROW, header.end)
        line = self._text[first : end + _ROW]
        last = first + (line + "\n").index("\n", end - first)
        ends = [m.end() for m in _CELL_NUMBER.finditer(self._text, first, last) if m[1]]
        if len(ends) == len(header.columns) + 1 and self._text[first : ends[0]].strip().isdigit():
            del ends[0]  # the row's number
        if len(ends) != len(header.columns) or end not in ends:
            return None
        column = header.columns[ends.index(end)]
        return column if column.kind == kind else None

    @cached_property
    def _unit_lines(self) -> list[re.Match[str]]:
        return list(_UNIT_LINE.finditer(self._text))

    def _from_unit_line(self, start: int, cell: Cell | None, kind: Kind) -> Label | None:
        index = bisect_right(self._unit_lines, start, key=lambda line: line.end())
        if not index or not self._unbroken((line := self._unit_lines[index - 1]).end(), start):
            return None
        following = bisect_right(self._cell_starts, line.end()) - bool(self.cell(line.start()))
        if cell and self._cells[min(following, len(self._cells) - 1)].table != cell.table:
            return None
        labels = [_label(item) for item in _UNIT_LINE_ITEM.finditer(line[1])]
        label = next((label for label in labels if label and _fits(label, kind)), None)
        if label and label.unit == "元" and (currency := re.search(CURRENCY, line[1])):
            label = label._replace(unit=currency[0])
        # A table in 万元 still gives its prices in 元.
        return label._replace(scale=1) if label and kind == "price" else label
