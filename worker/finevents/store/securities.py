"""The list of securities that all workers share."""

from pydantic_core import to_json

from finevents.store.database import Database
from finevents.store.encoding import storable
from finevents.values.securities import Securities


class SharedSecurities:
    def __init__(self, database: Database) -> None:
        self._database = database

    def version(self) -> int:
        """Changes with every load; 0 before the first."""
        return int(
            self._database.run("SELECT max(version) FROM finevents.securities_loads")[0][0] or 0
        )

    def load(self) -> Securities:
        """Ask for the version first: a load in between then causes another reading."""
        return Securities(
            self._database.run(
                "SELECT code, exchange, short_name, full_name FROM finevents.securities"
                " ORDER BY 1, 2, 3, 4"
            )
        )

    def replace(self, securities: Securities) -> None:
        """Readers see the old list or the new one, never a mixture."""
        rows = [[storable(cell) for cell in listing] for listing in securities.listings]
        self._database.run(
            """
            LOCK finevents.securities_loads IN EXCLUSIVE MODE;
            DELETE FROM finevents.securities;
            INSERT INTO finevents.securities
            SELECT cells ->> 0, cells ->> 1, cells ->> 2, cells ->> 3
            FROM jsonb_array_elements(%(rows)s) AS cells;
            INSERT INTO finevents.securities_loads DEFAULT VALUES
            """,
            {"rows": to_json(rows).decode()},
        )
