"""Events on standard output: as a table, JSON Lines or CSV."""

import csv
import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Annotated

import typer

from finevents.cli.output import console, printable
from finevents.messages import Argument, Event, News

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_EXCERPT, _EXCERPT_SOURCE = 72, 4000  # characters shown, and read to find them
_BOUNDS = {"max": "≤", "min": "≥", "approx": "≈", None: ""}
_STATUS_STYLES = {"occurred": "green", "planned": "yellow", "ended": "cyan", "denied": "red"}
_CSV_FIELDS = (
    *("position", "id", "revision", "action", "cause", "type", "status", "confidence"),
    *("source", "news_id", "published_at", "stored_at", "story_id", "novel"),
)


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


FormatOption = Annotated[
    Format | None,
    typer.Option(
        "--format",
        help="By default a table on a terminal and JSON Lines in a pipe.",
        show_default=False,
    ),
]


class EventPrinter:
    """Writes events to standard output as they come: call `write` once for each batch."""

    def __init__(self, format: Format | None = None) -> None:
        self.format = format or (Format.table if sys.stdout.isatty() else Format.jsonl)
        self.count = 0
        self._csv = csv.writer(sys.stdout, lineterminator="\n")
        if self.format is Format.csv:
            if sys.stdout.seekable() and not sys.stdout.isatty() and not sys.stdout.tell():
                sys.stdout.write("\ufeff")  # Excel needs it in a file; programs in a pipe do not
            self._csv.writerow([*_CSV_FIELDS, "symbols", "arguments"])

    def write(self, events: Iterable[Event], news: News | None = None) -> None:
        """With `news`, a table shows how that item begins above its events."""
        events = list(events)
        self.count += len(events)
        if self.format is Format.jsonl:
            sys.stdout.writelines(printable(event.model_dump_json()) + "\n" for event in events)
        elif self.format is Format.csv:
            self._csv.writerows(map(_csv_cell, _csv_row(event)) for event in events)
        elif news:
            _print_item(news, events)
        else:
            for event in events:
                published = event.published_at and f"{event.published_at:%Y-%m-%d %H:%M %z}"
                _print_rows(f"{published or ''} {event.source} {event.news_id}".lstrip(), [event])
        sys.stdout.flush()


def _csv_cell(value: object) -> str:
    """A spreadsheet would run a cell that starts like a formula; a quote keeps it text."""
    text = "" if value is None else str(value)
    return (
        "'" + printable(text) if text.lstrip(" ").startswith(_FORMULA_STARTS) else printable(text)
    )


def _csv_row(event: Event) -> list[object]:
    fields = event.model_dump(mode="json", include=set(_CSV_FIELDS))
    arguments = "; ".join(f"{role}={_show_all(values)}" for role, values in event.arguments.items())
    return [*(fields[name] for name in _CSV_FIELDS), " ".join(_symbols(event)), arguments]


def _print_item(news: News, events: Sequence[Event]) -> None:
    from finevents.text.clean import clean

    start = clean(f"{news.title or ''} {(news.text or '')[:_EXCERPT_SOURCE]}"[:_EXCERPT_SOURCE])
    words = " ".join(start.text.split())
    _print_rows(f"{news.id}  {words[:_EXCERPT]}{'…' * (len(words) > _EXCERPT)}", events)


def _print_rows(heading: str, events: Sequence[Event]) -> None:
    """Fixed widths keep the rows of a stream aligned without waiting for its end."""
    from rich.padding import Padding
    from rich.table import Column, Table
    from rich.text import Text

    table = Table.grid(
        Column(width=22, overflow="fold"), Column(overflow="fold"), padding=(0, 1, 0, 0)
    )
    for event in events:
        notes = [
            *_symbols(event),
            *([] if event.action == "created" else [f"{event.action}, revision {event.revision}"]),
            *(["already reported"] if event.novel is False else []),
        ]
        state = Text.assemble(
            (event.status, _STATUS_STYLES[event.status]), (f" {event.confidence:.2f}", "dim")
        )
        table.add_row(Text(event.type, "bold"), state + "  " + printable("  ".join(notes)))
        for role, values in event.arguments.items():
            table.add_row(Text(f"  {role}", "dim"), printable(_show_all(values)))
    if not events:
        table.add_row(Text("no event", "dim"))
    # Left to the terminal to wrap: Chinese has no spaces to break at.
    console().print(printable(heading), soft_wrap=True)
    console().print(Padding(table, (0, 0, 1, 2), expand=False))


def _symbols(event: Event) -> list[str]:
    return list(dict.fromkeys(security.symbol for security in event.securities))


def _show_all(arguments: Sequence[Argument]) -> str:
    return " | ".join(map(_show, arguments))


def _show(argument: Argument) -> str:
    """The value with all that qualifies it, or the quoted text when there is no value."""
    if argument.value is None:
        return '"' + " ".join(argument.text.split()) + '"'
    value = "–".join(filter(None, [argument.value, argument.value_max]))
    return " ".join(filter(None, [_BOUNDS[argument.bound] + value, argument.unit]))
