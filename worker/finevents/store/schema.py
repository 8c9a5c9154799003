"""Creating, upgrading and checking the database."""

from contextlib import closing

from sqlalchemy import Connection

from finevents.catalogue import Catalogue
from finevents.errors import SetupError
from finevents.resources import MIGRATIONS
from finevents.store import views
from finevents.store.database import Database

_MIGRATION_LOCK = 0x66696E65_00000001  # an advisory lock; the first half spells "fine"
_MIGRATION_TIMEOUT = 60.0  # for each statement


def migrate(url: str, catalogue: Catalogue | None = None) -> list[str]:
    """Does all that is needed or nothing, and describes each change."""
    with (
        closing(Database(url, timeout=_MIGRATION_TIMEOUT)) as database,
        database.transaction() as connection,
    ):
        connection.exec_driver_sql(
            f"SET LOCAL idle_in_transaction_session_timeout = '{_MIGRATION_TIMEOUT:g}s';"
            f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
        )
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding != "UTF8":
            raise SetupError(f"the database's encoding is {encoding}; create it with UTF8")
        changes = []
        if _is_behind(connection):
            _upgrade(connection)
            changes.append(f"schema at revision {_revisions()[-1]}")
        if changed := views.update(connection, catalogue or Catalogue.default()):
            changes.append(f"views {', '.join(changed)}")
        return changes


def check(database: Database, catalogue: Catalogue | None = None) -> None:
    """Raises `SetupError` unless the schema, and the catalogue's views, are up to date."""
    with database.connect() as connection:
        if _is_behind(connection):
            raise SetupError("the database needs migrating: run `finevents migrate`")
        if catalogue and (types := views.outdated(connection, catalogue)):
            raise SetupError(
                f"the database has no up-to-date view for {', '.join(types)}:"
                " run `finevents migrate` with the same models"
            )


def _revisions() -> list[str]:
    # From the files' names, so that only an upgrade pays for importing Alembic.
    return sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def _is_behind(connection: Connection) -> bool:
    if not connection.exec_driver_sql("SELECT to_regclass('finevents.alembic_version')").scalar():
        return True
    found = connection.exec_driver_sql("SELECT version_num FROM finevents.alembic_version").scalar()
    known = _revisions()
    if found and found not in known:
        raise SetupError(f"the database is at revision {found}, from a newer finevents: upgrade")
    return found != known[-1]


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    # IF NOT EXISTS would ask for a privilege that the owner of a ready-made schema may lack.
    if not connection.exec_driver_sql("SELECT to_regnamespace('finevents')").scalar():
        connection.exec_driver_sql("CREATE SCHEMA finevents")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
