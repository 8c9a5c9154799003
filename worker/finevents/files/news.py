"""News items from files, folders and standard input, in whatever format they come."""

import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from finevents.errors import BadInputError
from finevents.files.encoding import check_decoded, open_text
from finevents.files.json_stream import read_values
from finevents.files.read_ahead import batches
from finevents.files.tables import HEADER_WITHIN, NoHeaderError, parse_rows, read_header
from finevents.intake import MAPPING_HINT, feed_names, read_item
from finevents.messages import MAX_CHARACTERS, News
from finevents.settings import Settings

STDIN = Path("-")

Names = dict[str, str]  # our field -> the feed's
# Takes lines, long ones in pieces; gives each item's line and its fields, or a BadInputError.
Reader = Callable[[Iterator[str], Names], Iterator[tuple[int, Any]]]

_PIECE = 1 << 16
_BATCH_CHARACTERS = 100_000
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*(?:["\'}]|$)|\s*\[\s*\]?\s*$')
_WHOLE = re.compile(r"(\d{1,15})\.0")  # how pandas writes an integer column that has a gap
_ROUNDED = re.compile(r"\d(?:\.\d+)?E\+\d+")
_NULLS = frozenset(["null", r"\n", "nan", "nat", "none", "n/a", "#n/a", "na", "-", "--"])
_NOT_TEXT = frozenset(
    [".xls", ".xlsx", ".doc", ".docx", ".pdf", ".parquet", ".zip", ".gz", ".bz2", ".xz", ".zst"]
)

_log = logging.getLogger(__name__)
_log.setLevel(logging.WARNING)  # also under the demo, which quiets the worker


@dataclass(frozen=True)
class BadItem:
    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


def read_news(paths: Sequence[Path] | None, settings: Settings) -> Iterator[News | BadItem]:
    """Every item in order, lazily; no paths means standard input. Nothing is raised for input."""
    for path in paths or [STDIN]:
        try:
            for file in _files_in(path) if path != STDIN and path.is_dir() else [path]:
                yield from _read_file(file, settings)
        except OSError as error:
            yield BadItem(str(error.filename or path), str(error.strerror))
        except BadInputError as error:
            yield BadItem(str(path), str(error))


def read_news_batches(
    paths: Sequence[Path] | None, settings: Settings
) -> Iterator[list[News | BadItem]]:
    """`read_news` in batches of bounded size, each given as soon as it has an item."""

    def size(item: News | BadItem) -> int:
        return 100 + (item.size if isinstance(item, News) else 0)  # none is free

    return batches(read_news(paths, settings), size, _BATCH_CHARACTERS)


def _files_in(folder: Path) -> list[Path]:
    files = sorted(
        path
        for path in folder.rglob("*")
        if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        and path.suffix.lower() in _READERS.keys() | _NOT_TEXT
        and not path.is_dir()
    )
    if not files:
        raise BadInputError(f"no {', '.join(_READERS)} file in this folder")
    return files


def _read_file(path: Path, settings: Settings) -> Iterator[News | BadItem]:
    name, suffix = "<stdin>" if path == STDIN else str(path), path.suffix.lower()
    if suffix in _NOT_TEXT:
        yield BadItem(name, f"{suffix} files are not read; save it as CSV, JSON Lines or text")
        return
    read = partial(
        read_item, fields=settings.input_fields, timezone=settings.zone, hash_missing_id=True
    )
    reader, noted = _READERS.get(suffix, _read_any), False
    try:
        with open_text(sys.stdin.fileno() if path == STDIN else path) as text:
            pieces = iter(partial(text.readline, _PIECE), "")
            for line, item in reader(pieces, feed_names(settings.input_fields)):
                try:
                    if isinstance(item, BadInputError):
                        raise item
                    news = read(item)
                except BadInputError as error:
                    yield BadItem(f"{name}:{line}", str(error))
                    continue
                if not noted and (field := _unread_body(item, news)):
                    noted = True
                    _log.warning(
                        "finevents: %r: the field %r is not read; %s", name, field, MAPPING_HINT
                    )
                yield news
    except OSError as error:
        yield BadItem(name, str(error.strerror))
    except UnicodeError:
        yield BadItem(name, "damaged or cut short: its last part is not text")


def _unread_body(item: dict[str, Any], news: News) -> str | None:
    """Unknown fields are ignored; but beside a lone title, a longer one is likely the article."""
    if news.text or not news.title:
        return None
    size = len(news.title)
    longer = (
        k for k, v in item.items() if isinstance(v, str) and len(v) > size and not v.isascii()
    )
    return next(longer, None)


def _read_json(pieces: Iterator[str], names: Names) -> Iterator[tuple[int, Any]]:
    own = {names[field].partition(".")[0] for field in ("id", "title", "text") if field in names}
    for line, value in read_values(pieces):
        for item in _unwrap(value, own) or [value]:
            yield line, item


def _unwrap(value: Any, own: set[str], depth: int = 2) -> list[Any]:
    """The items of an API's answer, such as {"code": 0, "data": {"list": [...]}}."""
    if isinstance(value, list):
        is_news = any(isinstance(item, dict) and own & item.keys() for item in value)
        return value if is_news and depth < 2 else []
    if not depth or not isinstance(value, dict) or own & value.keys():
        return []
    return [item for inner in value.values() for item in _unwrap(inner, own, depth - 1)]


def _read_csv(pieces: Iterator[str], names: Names) -> Iterator[tuple[int, Any]]:
    prose = {names.get("title"), names.get("text")}  # offsets point into these: left as they are
    for line, row in parse_rows(_whole_lines(pieces), list(names.values())):
        if isinstance(row, BadInputError):
            hint = f" ({MAPPING_HINT})" if isinstance(row, NoHeaderError) else ""
            yield line, BadInputError(f"{row}{hint}")
            continue
        item = {
            name: "" if cell.strip().lower() in _NULLS else cell if name in prose else cell.strip()
            for name, cell in row.items()
        }
        id_column = names.get("id", "")
        if whole := _WHOLE.fullmatch(item.get(id_column, "")):
            item[id_column] = whole[1]
        if _ROUNDED.fullmatch(news_id := item.get(id_column, "")):
            # Different items would share it, and be taken for corrections of each other.
            yield line, BadInputError(f"the id {news_id} was rounded by a spreadsheet")
        else:
            yield line, item


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    parts = []
    for piece in pieces:
        parts.append(piece)
        if piece.endswith("\n"):
            yield "".join(parts)
            parts.clear()
    if parts:
        yield "".join(parts)


def _read_document(pieces: Iterator[str], names: Names) -> Iterator[tuple[int, Any]]:
    """The whole file is one item's text."""
    parts, size = [], 0
    for piece in pieces:
        parts.append(piece)
        size += len(piece)
        if size > MAX_CHARACTERS:
            yield 1, BadInputError(f"more than the limit of {MAX_CHARACTERS:,} characters")
            return
    try:
        if text := check_decoded("".join(parts)).rstrip():
            yield 1, {names.get("text", "text"): text}
    except BadInputError as error:
        yield 1, error


def _read_any(pieces: Iterator[str], names: Names) -> Iterator[tuple[int, Any]]:
    """Without a telling name, the first lines tell the format."""
    top: list[str] = []
    reader: Reader = _read_document
    for piece in islice(pieces, HEADER_WITHIN):
        top.append(piece)
        if top[0].lstrip().startswith("<"):
            break
        if _JSON_START.match(piece):
            reader = _read_json
            break
        known = read_header(piece, list(names.values())).known
        if known > 1 or (len(top) == 1 and piece.strip() == names.get("text")):
            reader = _read_csv
            break
    return reader(chain(top, pieces), names)


_READERS: dict[str, Reader] = {
    ".jsonl": _read_json,
    ".ndjson": _read_json,
    ".json": _read_json,
    ".csv": _read_csv,
    ".tsv": _read_csv,
    ".txt": _read_any,  # Excel's "Unicode text" is a table
    ".html": _read_document,
    ".htm": _read_document,
}
