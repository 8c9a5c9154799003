import pytest

from finevents.settings import load_settings
from finevents.store import Store
from finevents.store.schema import migrate


@pytest.fixture
def store(database_url):
    migrate(database_url)
    with Store(database_url) as opened:
        yield opened


@pytest.fixture
def settings(store, database_url):
    return load_settings(database_url=database_url)
