"""CSV as spreadsheets and people save it: any usual separator, a title on top, empty rows."""

import csv
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from finevents.errors import BadInputError
from finevents.files.encoding import check_decoded, open_text

HEADER_WITHIN = 30  # lines
_SEPARATORS = ",\t;|，"
_LONGEST_HEADER = 1 << 16

csv.field_size_limit(1 << 26)  # the default, 128 KB, is less than a long announcement

Row = dict[str, str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    padded: bool  # a space follows each separator
    known: int  # how many of the wanted columns it has


def read_rows(path: Path, columns: Collection[str]) -> Iterator[tuple[int, Row]]:
    """Each row's line and its trimmed cells by column. The first fault raises BadInputError."""
    try:
        with open_text(path) as lines:
            for line, row in parse_rows(lines, columns):
                if isinstance(row, BadInputError):
                    raise BadInputError(f"{path}:{line}: {row}")
                yield line, {name: cell.strip() for name, cell in row.items()}
    except (OSError, UnicodeError) as error:
        raise BadInputError(f"{path}: {getattr(error, 'strerror', error)}") from None


def parse_rows(
    lines: Iterator[str], columns: Collection[str]
) -> Iterator[tuple[int, Row | BadInputError]]:
    """Each row below the header that names `columns`, or what is wrong with it, with its line."""
    top: list[str] = []
    header, header_line = None, 0
    for line in islice(lines, HEADER_WITHIN):
        top.append(line)
        found = read_header(line, columns)
        if found.known > (header.known if header else 0):
            header, header_line = found, len(top)
            if found.known > 1:  # one familiar word could still be a title or a note
                break
    if header is None:
        if first := next((line.strip() for line in top if line.strip()), None):
            yield 1, NoHeaderError(f"no header with {', '.join(columns)}; found {first[:80]!r}")
    elif twice := [name for name in columns if header.names.count(name) > 1]:
        yield header_line, BadInputError(f"two columns are named {twice[0]}")
    else:
        yield from _rows(chain(top[header_line:], lines), header, header_line)


class NoHeaderError(BadInputError):
    pass


def read_header(line: str, columns: Collection[str]) -> Header:
    """The line as a header, cut at whichever separator reveals most of `columns`."""
    line = line[:_LONGEST_HEADER]
    wanted = {_fold(name): name for name in columns}
    readings = []
    for separator in _SEPARATORS:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        names = [wanted.get(_fold(cell), cell.strip()) for cell in cells]
        known = len(set(names) & set(columns))
        readings.append(Header(names, separator, f"{separator} " in line, known))
    return max(readings, key=lambda header: header.known)


def _fold(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def _rows(
    lines: Iterable[str], header: Header, above: int
) -> Iterator[tuple[int, Row | BadInputError]]:
    reader = csv.reader(
        lines, delimiter=header.separator, skipinitialspace=header.padded, strict=True
    )
    width, repeat = len(header.names), [_fold(name) for name in header.names]
    while True:
        line = above + reader.line_num + 1
        try:
            cells = next(reader)
            if not check_decoded("".join(cells)).strip():
                continue
            if "".join(cells[width:]).strip():
                raise BadInputError(
                    f"{len(cells)} cells under {width} columns; put quotes around a cell"
                    f" that holds {header.separator!r}"
                )
        except StopIteration:
            return
        except csv.Error as error:
            last = above + reader.line_num
            yield line, BadInputError(f"wrong quotes ({error}); skipped to the end of line {last}")
        except BadInputError as error:
            yield line, error
        else:
            # Files that were joined end to end repeat their header.
            if any(_fold(cell[:200]) != name for cell, name in zip(cells, repeat, strict=False)):
                yield line, dict(zip(header.names, cells + [""] * width, strict=False))
