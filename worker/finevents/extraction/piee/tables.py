"""Tables of share dealings: found by their header words, read with spans and patterns."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from finevents.catalogue import EventType
from finevents.extraction.piee.distance import Candidates, Choice, matches_near
from finevents.extraction.records import Mention

SHARES = "shares"
_LONGEST_TABLE = 4000
_TABLE_END = re.compile(r"[合总] ?计|。|$")
_SENTENCE_GOES_ON = re.compile(r"\s?(?:为|是|达|共|约|不[超低少]|[\d:,。的])")
_LINE, _CELL, _TAB_CELL = re.compile(r"[^\n]+"), re.compile(r"\S+"), re.compile(r"[^\t]+")
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?[万亿]?[股元%]?")
_DATE = re.compile(r"\d{4}[年./-]\d{1,2}[月./-]\d{1,2}日?")
_PATTERNS = dict.fromkeys(("shares", "money", "price", "percent"), _NUMBER) | {"date": _DATE}
_PATTERN_CONFIDENCE = 0.8


def table_rows(
    text: str, definition: EventType, mentions: Candidates
) -> list[tuple[Choice, Candidates]]:
    """Each row's own values, with the mentions of the roles that its table does not have."""
    if SHARES not in definition.roles or not definition.triggers:
        return []
    rows: list[tuple[Choice, Candidates]] = []
    for header, end in _tables(text, definition, mentions):
        inside = {
            role: within
            for role, found in mentions.items()
            if (within := [m for m in found if header.end() <= m.start < end])
        }
        if not inside:
            continue  # the model saw nothing here: perhaps the table is of other dealings
        _complete_columns(text, header, end, definition, inside)
        outside = {role: found for role, found in mentions.items() if role not in inside}
        rows += [(row, outside) for row in _rows(inside)]
    return rows


def _tables(
    text: str, definition: EventType, mentions: Candidates
) -> Iterator[tuple[re.Match[str], int]]:
    """The share count's header, such as 本次增持股票数量(万股), and where its table ends."""
    triggers = "|".join(map(re.escape, definition.triggers))
    keywords = matches_near(rf"(?:{triggers})\s?(?:股份|股票)?\s?(?:数量|股数)", text, mentions)
    headers = [m for m in keywords if not _SENTENCE_GOES_ON.match(text, m.end())]
    for header, following in pairwise([*headers, None]):
        if header:
            limit = following.start() if following else len(text)
            end = _TABLE_END.search(text, header.end(), min(limit, header.end() + _LONGEST_TABLE))
            yield header, end.start() if end else limit


def _complete_columns(
    text: str,
    header: re.Match[str],
    end: int,
    definition: EventType,
    inside: dict[str, list[Mention]],
) -> None:
    """Adds the cells that the model missed in a column of numbers or dates.

    Columns count from the right, because cells that span rows are missing on the left.
    """
    lines = [_cells(text, *line.span()) for line in _LINE.finditer(text, header.end(), end)]
    lines = [cells for cells in lines if len(cells) >= 3]
    for role, column in _columns(text, header, lines, inside).items():
        pattern = _PATTERNS.get(definition.roles[role].kind) if role in definition.roles else None
        known = inside.get(role, [])
        missed = [
            Mention(*cells[column], _PATTERN_CONFIDENCE)
            for cells in lines
            if pattern and column < len(cells) and pattern.fullmatch(text, *cells[column])
            if not any(cells[-1][0] <= mention.start < cells[0][1] for mention in known)
        ]
        if missed:
            inside[role] = sorted([*known, *missed])


def _columns(
    text: str, header: re.Match[str], lines: list[list[tuple[int, int]]], inside: Candidates
) -> Mapping[str, int]:
    """Where the model's spans fill whole cells; for the shares, else under a header cell."""
    column_of = {cell: column for cells in lines for column, cell in enumerate(cells)}
    columns = {}
    rest_of_header = _LINE.match(text, header.end() - 1, header.end() + _LONGEST_TABLE)
    if rest_of_header and "\t" in rest_of_header.group():
        columns[SHARES] = rest_of_header.group().count("\t")
    for role, found in inside.items():
        seen = {column_of[m.start, m.end] for m in found if (m.start, m.end) in column_of}
        if len(seen) == 1:
            columns[role] = seen.pop()
    return columns


def _cells(text: str, start: int, end: int) -> list[tuple[int, int]]:
    cell = _TAB_CELL if "\t" in text[start:end] else _CELL
    return [match.span() for match in cell.finditer(text, start, end)][::-1]


def _rows(inside: Candidates) -> Iterator[Choice]:
    """One for each share count. Flattened tables have no row ends, so order is all we use:
    a role on the left of the count carries down, as a cell that spans rows does."""
    counts = inside.get(SHARES, [])
    for i, count in enumerate(counts):
        row = {SHARES: count}
        for role, found in inside.items():
            if role == SHARES:
                continue
            if found[0].start < counts[0].start:
                row[role] = [mention for mention in found if mention.start < count.start][-1]
            elif (after := next((m for m in found if m.start > count.start), None)) and (
                i + 1 == len(counts) or after.start < counts[i + 1].start
            ):
                row[role] = after
        yield row
