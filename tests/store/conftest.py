import uuid

import pytest

from finevents.store import Store
from finevents.store.schema import migrate
from tests.support.services import execute


@pytest.fixture(scope="package")
def _migrated_url(postgres_server):
    name = f"store_{uuid.uuid4().hex}"
    execute(postgres_server.url(), f"CREATE DATABASE {name}")
    migrate(postgres_server.url(name))
    return postgres_server.url(name)


@pytest.fixture
def url(_migrated_url):
    """A migrated database with no rows. Tests that change the schema use `database_url`."""
    execute(
        _migrated_url,
        """
        DO $$ DECLARE name text; BEGIN
            FOR name IN SELECT tablename FROM pg_tables
                        WHERE schemaname = 'finevents' AND tablename <> 'alembic_version' LOOP
                EXECUTE format('DELETE FROM finevents.%I', name);
            END LOOP;
        END $$
        """,
    )
    return _migrated_url


@pytest.fixture
def store(url):
    with Store(url) as store:
        yield store


@pytest.fixture
def sql(store):
    """Runs a query, and gives its rows as tuples."""
    return lambda query, **values: [tuple(row) for row in store.database.run(query, values)]
