"""The times that feeds, spreadsheets and people write, as moments with a zone."""

import re
import unicodedata
from datetime import UTC, datetime, tzinfo

_LONGEST = 80
YEARS = range(1900, 2200)  # of news; filings write 9999 for "no end"
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:[eE]\+?\d+)?")
_COMPACT = re.compile(r"(?:19|20)\d{6}(?:\d{4}|\d{6})?")
_YEAR = re.compile(r"(?<![\d+.])(?:19|2[01])\d\d|(?<=\.)(?:19|2[01])\d\d\b")
_RESPELLINGS = [
    (r"(?<=[+-]\d{4}) \(\D*\)$", ""),  # JavaScript names the zone after its offset
    (r"\(?(?:星期|周)[一二三四五六日天]\)?", " "),
    (r"\s*[年月]\s*", "-"),
    (r"[日号秒]", " "),
    (r"[时点]\s*(?=\d)|分\s*(?=\d)", ":"),
    (r"[时点]", ":00"),
    (r"分", ""),
    (r"(?:上午|凌晨)\s*([\d:]+)", r" \1 AM"),
    (r"(?:下午|晚上)\s*([\d:]+)", r" \1 PM"),
    # dateutil reads GMT+8 the POSIX way, as eight hours behind; people mean ahead.
    (r"(?:GMT|UTC)\s*(?=[+-]\d)", " "),
]


def read_time(value: object, zone: tzinfo) -> datetime | None:
    """`zone` serves times that carry none. Raises ValueError rather than guess."""
    if isinstance(value, datetime):
        moment = value
    else:
        text = unicodedata.normalize("NFKC", str(value)[: _LONGEST + 1]).strip()
        if value is None or text in ("", "0"):  # feeds write 0 for "never"
            return None
        try:
            moment = _read_text(text, zone)
        except _UnsettledError as error:
            raise ValueError(f"{text!r} {error}; write it as 2024-03-05T18:02+08:00") from None
        except (ValueError, ArithmeticError, OSError):
            raise ValueError(f"{text!r} is not a time such as 2024-03-05 18:02") from None
    if moment.year not in YEARS:
        raise ValueError(f"the year {moment.year} is not a time of news")
    # A fixed offset, so that the moment compares and serialises alike wherever it goes.
    return datetime.fromisoformat(moment.replace(tzinfo=moment.tzinfo or zone).isoformat())


class _UnsettledError(ValueError):
    """The text is a time, but more than one."""


def _read_text(text: str, zone: tzinfo) -> datetime:
    if len(text) > _LONGEST:
        raise ValueError
    if _COMPACT.fullmatch(text):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if _NUMBER.fullmatch(text):
        return _read_epoch(text).astimezone(zone)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _read_spelled(text, zone)


def _read_epoch(text: str) -> datetime:
    """Seconds, or their thousandths, millionths or billionths: the size tells which."""
    if "e" in text.lower():
        raise _UnsettledError("was rounded by a spreadsheet")
    number = float(text)
    if 1e4 <= number < 1e5:
        raise _UnsettledError("looks like a spreadsheet's count of days, from 1900 or 1904")
    for unit in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / unit < 1e10:
            return datetime.fromtimestamp(number / unit, UTC)
    raise ValueError


def _read_spelled(text: str, zone: tzinfo) -> datetime:
    from dateutil import parser  # only feeds that do not write ISO 8601 pay for the import

    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)

    def find_zone(name: str | None, offset: int | None) -> tzinfo | int | None:
        if offset is not None or name is None:
            return offset
        if name in (datetime(2024, month, 1, tzinfo=zone).tzname() for month in (1, 7)):
            return zone
        raise _UnsettledError("has a zone name that is not the configured zone's")

    # Read twice with other defaults and another order: what differs was not in the text.
    year = _YEAR.search(text)
    day_may_lead = not year or year.start() > 0
    first, second = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=find_zone)
        for default, day_first in [
            (datetime(2000, 1, 1), False),
            (datetime(2004, 3, 3), day_may_lead),
        ]
    )
    if not year or first != second:
        raise _UnsettledError("does not settle the year, month and day")
    return first
