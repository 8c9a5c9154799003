"""The user's list of securities."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Listing(NamedTuple):
    code: str
    exchange: str
    short_name: str
    full_name: str

    @property
    def symbol(self) -> str:
        return f"{self.code}.{self.exchange}"


class Securities:
    """Listed companies by name. Build it from `Listing`s or from plain rows in that order."""

    def __init__(self, rows: Iterable[Iterable[str]] = ()) -> None:
        self.listings = [Listing(*row) for row in rows]

    def __len__(self) -> int:
        return len(self.listings)

    @staticmethod
    def load(path: Path) -> "Securities":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return Securities(list(csv.reader(file))[1:])
