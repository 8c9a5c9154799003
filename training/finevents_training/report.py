"""An evaluation as tables, and as one HTML page that shows each error in its text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from html import escape

from finevents.text.document import Document
from finevents_training.data.labelled import LabelledDocument, LabelledEvent, text_of
from finevents_training.data.occurrences import Occurrences
from finevents_training.scoring import METRICS, Counts, Entry, Facts, Pair, Scores, comparable

Table = tuple[Sequence[str], list[Sequence[object]]]
_DOCUMENTS_SHOWN = 500
_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>finevents evaluation</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.7 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: .5rem 0 }
th, td { padding: .1rem .7rem; border-bottom: 1px solid #ddd; text-align: left }
article { border-top: 2px solid #bbb; margin-top: 2rem }
.text { white-space: pre-wrap; overflow-wrap: anywhere; max-height: 24rem; overflow: auto }
.right { background: #d5f0d5 }
.missed { background: #ffe9a8; text-decoration: underline }
.wrong { background: #ffd0d0; text-decoration: line-through }
</style>
<h1>Evaluation</h1>
<p><mark class="right">right</mark> <mark class="missed">missed</mark>
<mark class="wrong">wrong</mark></p>
"""


@dataclass
class Evaluation:
    """One file's scores, and its documents that have an error."""

    name: str
    scores: Scores
    errors: list[tuple[LabelledDocument, list[Pair]]] = field(default_factory=list)

    def add(self, document: LabelledDocument, predicted: Sequence[LabelledEvent]) -> None:
        pairs = self.scores.add(document, predicted)
        if any(pair.facts[0] != pair.facts[1] or _wrong_status(pair) for pair in pairs):
            self.errors.append((document, pairs))

    def by_type(self) -> Table:
        counts = self.scores.by_type
        groups = {name: [counts[m][name] for m in METRICS] for name in sorted(counts["record"])}
        groups["all"] = [self.scores.total(metric) for metric in METRICS]
        columns = ("type", "n", "P", "R", "F1", "args", "exact", "found")  # the last three: F1
        return columns, [
            (name, *_figures(record), *(f"{other.f1:.3f}" for other in others))
            for name, (record, *others) in groups.items()
        ]

    def by_role(self) -> Table:
        rows = sorted(self.scores.by_role.items())
        return ("type", "role", "n", "P", "R", "F1"), [(*k, *_figures(c)) for k, c in rows]

    def other_figures(self) -> dict[str, float]:
        names = ("false_alarms", "status_accuracy")
        return {name: value for name in names if (value := getattr(self.scores, name)) is not None}

    def as_json(self) -> dict[str, object]:
        def figures(counts: Counts) -> dict[str, float]:
            return {name: getattr(counts, name) for name in ("precision", "recall", "f1")}

        scores = self.scores
        return {
            "file": self.name,
            **{metric: figures(scores.total(metric)) for metric in METRICS},
            **self.other_figures(),
            "by_type": {name: figures(c) for name, c in scores.by_type["record"].items()},
            "by_role": {".".join(key): figures(c) for key, c in scores.by_role.items()},
        }


def html_report(evaluations: Iterable[Evaluation]) -> str:
    parts = [_HEAD]
    for evaluation in evaluations:
        shown = evaluation.errors[:_DOCUMENTS_SHOWN]
        parts += [
            f"<h2>{escape(evaluation.name)}</h2>{_table(evaluation.by_type())}",
            *(f"<p>{name} {value:.3f}</p>" for name, value in evaluation.other_figures().items()),
            f"<details><summary>By role</summary>{_table(evaluation.by_role())}</details>",
            f"<p>Documents with errors: {len(evaluation.errors)}, {len(shown)} shown.</p>",
            *(_article(document, pairs) for document, pairs in shown),
        ]
    return "\n".join(parts)


def _figures(counts: Counts) -> tuple[object, ...]:
    return counts.labelled, *(f"{x:.3f}" for x in (counts.precision, counts.recall, counts.f1))


def _table(table: Table) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    return f"<table>{row('th', table[0])}{''.join(row('td', cells) for cells in table[1])}</table>"


def _wrong_status(pair: Pair) -> bool:
    if not (pair.labelled and pair.predicted and pair.labelled.event.status):
        return False
    return pair.labelled.event.status != pair.predicted.event.status


def _article(labelled: LabelledDocument, pairs: Sequence[Pair]) -> str:
    document = Document(labelled.text, labelled.title)
    occurrences = Occurrences(document)
    marks: dict[tuple[int, int], tuple[str, str]] = {}
    records = []
    for pair in pairs:
        wanted, said = pair.facts
        values = [
            *_values(pair.labelled, wanted & said, "right"),
            *_values(pair.labelled, wanted - said, "missed"),
            *_values(pair.predicted, said - wanted, "wrong"),
        ]
        for verdict, role, text in values:
            for span in occurrences.of_text(text):
                if verdict != "right" or span not in marks:
                    marks[span] = verdict, role
        shown = [f"{escape(role)} {_mark(verdict, role, text)}" for verdict, role, text in values]
        if _wrong_status(pair) and pair.labelled and pair.predicted:
            statuses = (("missed", pair.labelled), ("wrong", pair.predicted))
            shown += [_mark(verdict, "status", str(e.event.status)) for verdict, e in statuses]
        records.append(f"<li><b>{escape(pair.type)}</b> {' · '.join(shown)}</li>")
    return (
        f'<article lang="zh"><h3>{escape(labelled.id)}</h3><ul>{"".join(records)}</ul>'
        f'<p class="text">{"".join(_marked(document.plain, marks))}</p></article>'
    )


def _values(entry: Entry | None, facts: Facts, verdict: str) -> list[tuple[str, str, str]]:
    values = ((role, text_of(value)) for role, value in entry.event.values()) if entry else ()
    return [(verdict, role, text) for role, text in values if (role, comparable(text)) in facts]


def _marked(text: str, marks: dict[tuple[int, int], tuple[str, str]]) -> Iterator[str]:
    """Where two marks overlap, the later one shows only what is left of it."""
    position = 0
    for (start, end), (verdict, role) in sorted(marks.items()):
        if end > position:
            yield escape(text[position:start])
            yield _mark(verdict, role, text[max(start, position) : end])
            position = end
    yield escape(text[position:])


def _mark(verdict: str, role: str, text: str) -> str:
    return f'<mark class="{verdict}" title="{escape(role)}">{escape(text)}</mark>'
