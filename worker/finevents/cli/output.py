"""What commands print: tables, warnings and progress. Users' text stays text."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from finevents.messages import News

if TYPE_CHECKING:
    from rich.console import Console

# Control characters drive a terminal, and direction marks reorder what it shows.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """One line in which control characters are escapes; valid JSON stays the same JSON."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found.group()):04x}", text)


def warn(message: str) -> None:
    print(f"finevents: {printable(' '.join(message.splitlines()))}", file=sys.stderr, flush=True)


class Skipped:
    """Names each item that a command leaves out, and remembers that there was one."""

    def __init__(self) -> None:
        self.count = 0

    @property
    def status(self) -> int:
        return 1 if self.count else 0

    def report(self, cause: object) -> None:
        self.count += 1
        warn(str(cause))

    def sift(self, items: Iterable[object]) -> Iterator[News]:
        """The news among `items`; all else is reported."""
        for item in items:
            if isinstance(item, News):
                yield item
            else:
                self.report(item)


@cache
def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console  # not needed in a pipe, where start-up time counts

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], *, stderr: bool = False
) -> None:
    from rich import box
    from rich.table import Column, Table

    table = Table(
        *(Column(name, overflow="fold") for name in columns), box=box.SIMPLE_HEAD, pad_edge=False
    )
    for row in rows:
        table.add_row(*map(_table_cell, row))
    console(stderr=stderr).print(table)


def _table_cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_table_cell, value))
    return "" if value is None else printable(str(value))


@contextmanager
def progress(
    description: str, total: int | None = None, *, shown: bool = True
) -> Iterator[Callable[[int], None]]:
    """Yields `advance(steps)`. The bar is on standard error, and only when that is a terminal."""
    if not (shown and sys.stderr.isatty()):
        yield lambda steps: None
        return
    from rich import progress as bars

    with bars.Progress(
        bars.TextColumn(description, markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn() if total else bars.TextColumn("{task.completed:,}"),
        bars.TimeRemainingColumn() if total else bars.TimeElapsedColumn(),
        # On one terminal, rows and the bar must share a console or they overwrite each other.
        console=console() if sys.stdout.isatty() else console(stderr=True),
        redirect_stdout=sys.stdout.isatty(),
        transient=True,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)
