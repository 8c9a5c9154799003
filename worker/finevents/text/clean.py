"""Remove markup and noise, keeping for every character where it came from."""

import html
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from finevents.text.tables import Cell, TableReader

_INVISIBLE = (
    r"\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    r"\ud800-\uf8ff\ufe00-\ufe0f\ufeff\ufff9-\uffff\U000e0000-\U0010ffff"
)
_NOISE = re.compile(
    rf"""(?=[<&\shw{_INVISIBLE}。，、；！？!?,;…*=_~—-])(?:
      (?P<hidden><!--|<(?:script|style)\b)
    | <(?P<tag>/?[a-z][a-z0-9:-]{{0,20}}+|![a-z]+|\?xml)(?P<attributes>[\s/][^<>]*+)?>
    | (?P<entity>&(?:\#[0-9]{{1,7}}|\#x[0-9a-f]{{1,6}}|[a-z][a-z0-9]{{1,8}});|&nbsp)
    | (?P<space>\s+)
    | (?P<link>(?:https?://|www\.)[a-z0-9\-._~:/?\#@&+=%]+)
    | [{_INVISIBLE}]+
    | (?P<mark>[。，、；！？!?,;…*=_~—-])(?P=mark)+
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_IS_INVISIBLE = re.compile(f"[{_INVISIBLE}]")
_HIDDEN_END = {
    "<!--": re.compile("-->"),
    "<script": re.compile(r"</script\s*>", re.IGNORECASE),
    "<style": re.compile(r"</style\s*>", re.IGNORECASE),
}
# With these tags present, line breaks in the source are only its indentation.
_LAID_OUT = re.compile(r"<(?:html|body|div|p)[\s>]", re.IGNORECASE)
_BLOCK = re.compile(
    "/?(?:br|p|div|li|[uo]l|d[ldt]|hr|h[1-6]|title|section|article|blockquote|pre|caption|center"
    "|header|footer|table|tr)"
)
_GAPS = ("", " ", "\t", "\n")  # of several gaps in a row, the strongest stands for all
_NONE, _SPACE, _CELL, _LINE = range(4)


@dataclass(frozen=True)
class CleanText:
    """`text[i]` came from `original[starts[i]:ends[i]]`. Rows are lines; tabs part cells."""

    text: str
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    cells: list[Cell]


class _Writer:
    """Collects kept pieces; a gap is written only between two of them."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.origins: list[int] = []
        self.wide: list[tuple[int, int]] = []  # characters that stand for a longer original
        self.length = 0
        self.gap = _NONE

    def separate(self, gap: int) -> None:
        self.gap = max(self.gap, gap)

    def write(self, piece: str, origin: int) -> None:
        if self.gap and self.length:
            piece, origin = _GAPS[self.gap] + piece, origin - 1
        self.gap = _NONE
        self.pieces.append(piece)
        self.origins.append(origin - self.length)
        self.length += len(piece)

    def write_entity(self, entity: str, origin: int) -> None:
        decoded = html.unescape(entity)
        if decoded.isspace():
            self.separate(_SPACE)
        elif len(decoded) > 1:
            self.write(entity, origin)
        elif decoded and not _IS_INVISIBLE.match(decoded):
            self.write(decoded, origin)
            self.wide.append((self.length - 1, origin + len(entity)))

    def finish(self, cells: list[Cell]) -> CleanText:
        shifts = np.repeat(np.array(self.origins, np.int64), [len(p) for p in self.pieces])
        starts = np.arange(self.length) + shifts
        ends = starts + 1
        for position, end in self.wide:
            ends[position] = end
        return CleanText("".join(self.pieces), starts, ends, cells)


def clean(original: str) -> CleanText:
    writer, tables = _Writer(), TableReader()
    source_break = _SPACE if _LAID_OUT.search(original) else _LINE
    hidden_ends = dict(_HIDDEN_END)
    position = 0
    while match := _NOISE.search(original, position):
        if match.start() > position:
            writer.write(original[position : match.start()], position)
        position, found = match.end(), match.group()
        if match["space"]:
            if tables.in_cell:
                writer.separate(_SPACE)
            elif "\n" in found or "\r" in found:
                writer.separate(source_break)
            else:
                writer.separate(_CELL if "\t" in found else _SPACE)
        elif tag := (match["tag"] or "").lower():
            tables.see(tag, match["attributes"] or "", writer.length)
            if tag in ("td", "th"):
                writer.separate(_CELL)
            elif _BLOCK.fullmatch(tag):
                writer.separate(_SPACE if tables.in_cell else _LINE)
        elif match["entity"]:
            writer.write_entity(found, match.start())
        elif match["mark"]:
            writer.write(found[0], match.start())
        elif match["link"]:
            writer.separate(_SPACE)
        elif match["hidden"] and (closing := hidden_ends.get(found.lower())):
            # An unclosed comment hides nothing, and is searched for only once.
            if end := closing.search(original, position):
                position = end.end()
            else:
                del hidden_ends[found.lower()]
    if position < len(original):
        writer.write(original[position:], position)
    return writer.finish(tables.finish(writer.length))
