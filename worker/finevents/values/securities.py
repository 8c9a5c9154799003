"""The user's list of securities."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from finevents.errors import BadInputError, SetupError
from finevents.values.codes import EXCHANGES, symbol
from finevents.values.compare import name_key
from finevents.values.patterns import pattern

COLUMNS = ("code", "exchange", "short_name", "full_name")

_CODE = pattern(r"'?([0-9]{1,6})(?:\.0+|\.([A-Z]{2}))?")
# Marks that an exchange adds to a short name, and that come and go: *ST, -U, the A of 万科A.
_MARKS = pattern(r"^S?\*?ST|-[A-Z]{1,3}$|(?<=[^A-Z]{2})A$")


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
        self.listings = list(dict.fromkeys(Listing(*row) for row in rows))

    def __len__(self) -> int:
        return len(self.listings)

    @staticmethod
    def load(path: Path) -> "Securities":
        """Reads a CSV file. One bad row refuses it all, as half a list would hide ambiguities."""
        from finevents.files.tables import read_rows  # its encoding detector is slow to import

        try:
            rows = [_listing(row, f"{path}:{line}") for line, row in read_rows(path, COLUMNS)]
        except BadInputError as error:
            raise SetupError(str(error)) from error
        if not rows:
            raise SetupError(f"{path}: no securities; expected rows of {','.join(COLUMNS)}")
        return Securities(rows)

    def named(self, name: str) -> list[Listing]:
        """The listings of the one company with this name; none if several companies have it."""
        found = self._by_name.get(_key(name), []) if self.listings else []
        if len(found) < 2:
            return found
        found = list({listing.symbol: listing for listing in found}.values())
        companies = {name_key(listing.full_name) or listing.symbol for listing in found}
        return found if len(companies) == 1 else []

    @cached_property
    def _by_name(self) -> dict[str, list[Listing]]:
        index = defaultdict(list)
        for listing in self.listings:
            for name in filter(None, (listing.short_name, listing.full_name)):
                index[_key(name)].append(listing)
        return dict(index)


def _key(name: str) -> str:
    """ST国华 and *ST国华 are one name, but 国华 alone could be anybody."""
    return _MARKS.sub(lambda mark: "ST" if mark[0].endswith("ST") else "", name_key(name))


def _listing(row: dict[str, str], where: str) -> Listing:
    if missing := [name for name in COLUMNS if name not in row]:
        raise BadInputError(f"{where}: no column {missing[0]}; expected {','.join(COLUMNS)}")
    code = _CODE.fullmatch(name_key(row["code"]))
    if not code:
        raise BadInputError(f"{where}: the code {row['code'][:20]!r} is not 1 to 6 digits")
    exchange = name_key(row["exchange"]) or code[2] or ""
    if exchange not in EXCHANGES or EXCHANGES.get(code[2] or exchange) != EXCHANGES[exchange]:
        raise BadInputError(
            f"{where}: the exchange {exchange[:20]!r} must be SH, SZ, BJ or HK, and fit the code"
        )
    # Spreadsheets drop leading zeros, which only Shenzhen's and Hong Kong's codes have.
    found = symbol(code[1].zfill(6) if exchange == "SZ" else code[1], exchange)
    if not found:
        raise BadInputError(f"{where}: {code[1]} is not a code of {exchange}")
    short_name, full_name = ("".join(filter(str.isprintable, row[name])) for name in COLUMNS[2:])
    if not short_name and not full_name:
        raise BadInputError(f"{where}: {found} has neither a short_name nor a full_name")
    return Listing(found[:-3], found[-2:], short_name, full_name)
