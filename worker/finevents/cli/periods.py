"""Times given as flags."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated

import typer

from finevents.errors import SetupError
from finevents.timestamps import read_time

Since = Annotated[
    str | None,
    typer.Option(
        help="News published from this time: 2024-03-05, '2024-03-05 09:30', or 90m, 12h, 7d ago.",
        metavar="TIME",
    ),
]
Until = Annotated[
    str | None,
    typer.Option(help="News published before this time; a bare date is included.", metavar="TIME"),
]

_AGO = re.compile(r"(\d{1,5})([smhd])")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
_BARE_DATE = re.compile(r"\d{4}\D?\d\d?\D?\d\d?[日号]?")


def moment(flag: str, text: str | None, zone: tzinfo) -> datetime | None:
    if ago := _AGO.fullmatch(text or ""):
        return datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
    try:
        return read_time(text, zone)
    except ValueError as error:
        raise SetupError(f"{flag}: {error}") from None


def period(
    since: str | None, until: str | None, zone: tzinfo
) -> tuple[datetime | None, datetime | None]:
    """The start, and the first moment after the end."""
    start, end = moment("--since", since, zone), moment("--until", until, zone)
    if end and _BARE_DATE.fullmatch(until or ""):
        end += timedelta(days=1)
    if start and end and start >= end:
        raise SetupError("--since must be before --until")
    return start, end
