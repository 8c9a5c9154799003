"""Varies a labelled table's columns."""

import re
from dataclasses import replace
from random import Random

from finevents_training.corpus.examples import Example, Label, Span

_TABLE = re.compile(r"^.*\t.*(?:\n.*\t.*)+", re.MULTILINE)
_LINE, _CELL = re.compile(r".+"), re.compile(r"[^\t]+")
_COUNT_HEADER = re.compile("数量|股数|金额")


def with_other_columns(example: Example, random: Random) -> Example:
    """Leaves out a column or two of a regular table, and swaps two, so that a model cannot learn
    columns by their order. The first column stays, and so does every count of shares."""
    table = _TABLE.search(example.text)
    if not table:
        return example
    lines = list(_LINE.finditer(example.text, *table.span()))
    rows = [[cell.span() for cell in _CELL.finditer(example.text, *line.span())] for line in lines]
    # Under a cell that spans rows, a row lacks its first cell: so columns count from the right.
    columns = list(range(1 - len(rows[0]), 0))
    if len(columns) < 3 or any(not 0 <= len(rows[0]) - len(row) <= 1 for row in rows):
        return example
    headers = [example.text[slice(*cell)] for cell in rows[0]]
    spare = [column for column in columns if not _COUNT_HEADER.search(headers[column])]
    dropped = random.sample(spare, min(random.randint(0, 2), len(spare), len(columns) - 2))
    order = [column for column in columns if column not in dropped]
    order.insert(random.randint(0, len(order) - 1), order.pop(random.randrange(len(order))))

    text = example.text[: table.start()]
    shifts: dict[int, int] = {}
    for row in rows:
        for start, end in [*row[: -len(columns)], *(row[column] for column in order)]:
            shifts |= dict.fromkeys(range(start, end), len(text) - start)
            text += example.text[start:end] + "\t"
        text = text[:-1] + "\n"
    text = text[:-1]

    def moved(spans: tuple[Span, ...]) -> tuple[Span, ...]:
        outside = (
            (span, 0 if span[0] < table.start() else len(text) - table.end())
            for span in spans
            if not table.start() <= span[0] < table.end()
        )
        inside = ((span, shifts[span[0]]) for span in spans if span[0] in shifts)
        return tuple((start + by, end + by) for (start, end), by in [*outside, *inside])

    facts = []
    for fact in example.facts:
        labels = (Label(each.role, moved(each.spans), moved(each.echoes)) for each in fact.labels)
        facts.append(fact._replace(labels=tuple(label for label in labels if label.spans)))
    return replace(example, text=text + example.text[table.end() :], facts=tuple(facts))
