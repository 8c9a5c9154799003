import os
import uuid

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from finevents import Extractor
from finevents.settings import PREFIX, Settings
from tests.support.services import execute, new_kafka, new_postgres

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _without_the_developers_settings():
    """Their variables and .env file may name real services."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(PREFIX)]:
            patch.delenv(name)
        patch.setitem(Settings.model_config, "env_file", None)
        yield


@pytest.fixture(scope="session")
def extractor():
    """The default bundle, in the process."""
    with Extractor() as extractor:
        yield extractor


@pytest.fixture(scope="session")
def postgres_server():
    with new_postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """The session's server: `crash()`, `stop()`, `start()`. It runs again after the test."""
    yield postgres_server
    postgres_server.start()


@pytest.fixture
def database_url(postgres_server):
    """A fresh, empty database."""
    name = f"test_{uuid.uuid4().hex}"
    execute(postgres_server.url(), f"CREATE DATABASE {name}")
    yield postgres_server.url(name)
    postgres_server.start()
    execute(postgres_server.url(), f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@pytest.fixture
def kafka():
    """A fresh broker: `bootstrap`, `create_topic(name, partitions)`, `down()`, `up()`."""
    with new_kafka() as broker:
        yield broker
