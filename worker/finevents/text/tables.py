"""The grid of an HTML table, from its tags alone."""

import re
from typing import NamedTuple

MAX_COLUMNS = 64
_EXTENT = re.compile(r"""(rowspan|colspan)\s*=\s*["']?(\d{1,4})""", re.IGNORECASE)


class Cell(NamedTuple):
    """A cell's place in the cleaned text (a leading gap included) and in its table's grid."""

    start: int
    end: int
    table: int
    row: int
    column: int
    rows: int
    columns: int


class TableReader:
    """Is told every tag in order. Closing tags may be missing; a nested table starts anew."""

    def __init__(self) -> None:
        self._cells: list[Cell] = []
        self._open: Cell | None = None
        self._table = self._row = -1
        self._column = 0
        self._free_from_row: dict[int, int] = {}  # by column, below cells that span rows

    @property
    def in_cell(self) -> bool:
        return self._open is not None

    def see(self, tag: str, attributes: str, position: int) -> None:
        if tag.lstrip("/") not in ("table", "tr", "td", "th"):
            return
        self._close(position)
        if tag in ("table", "/table"):
            self._table, self._row, self._free_from_row = self._table + 1, -1, {}
        elif tag == "tr":
            self._row, self._column = self._row + 1, 0
        elif tag in ("td", "th"):
            self._open_cell(attributes, position)

    def finish(self, position: int) -> list[Cell]:
        self._close(position)
        return self._cells

    def _open_cell(self, attributes: str, position: int) -> None:
        extent = {name.lower(): max(int(n), 1) for name, n in _EXTENT.findall(attributes)}
        rows, columns = extent.get("rowspan", 1), min(extent.get("colspan", 1), MAX_COLUMNS)
        while self._free_from_row.get(self._column, -1) > self._row:
            self._column += 1
        self._open = Cell(position, position, self._table, self._row, self._column, rows, columns)
        if rows > 1:
            for column in range(self._column, min(self._column + columns, MAX_COLUMNS)):
                self._free_from_row[column] = self._row + rows
        self._column += columns

    def _close(self, position: int) -> None:
        if self._open:
            self._cells.append(self._open._replace(end=position))
            self._open = None
