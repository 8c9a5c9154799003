from pathlib import Path

import pytest
from prometheus_client.metrics import MetricWrapperBase

from finevents.errors import UnavailableError
from finevents.stream import metrics
from finevents.stream.health import Health, Stopped


@pytest.fixture
def health():
    health = Health(patience=600)
    health.joined.set()
    return health


def test_a_slow_answer_fails_readiness_but_is_no_stall(health):
    with health.expect("models", -1), health.watch("models"):
        assert health.problems() == ["no answer from the models check"]
        assert health.stalls() == []
    assert health.problems() == []


def test_an_outage_shows_until_the_call_succeeds(health):
    seen = []

    def call():
        seen.append(health.problems())
        if len(seen) < 3:
            raise UnavailableError("away")
        return "answer"

    assert health.insist("writer", call) == "answer"
    assert seen == [[], ["away"], ["away"]]
    assert health.problems() == []


def test_stopping_ends_the_wait_for_an_outage(health):
    def call():
        health.stopping.set()
        raise UnavailableError("away")

    with pytest.raises(Stopped):
        health.insist("writer", call)


def test_the_manual_explains_every_metric():
    manual = (Path(__file__).parents[2] / "docs" / "operations.md").read_text("utf-8")
    found = [value for value in vars(metrics).values() if isinstance(value, MetricWrapperBase)]
    names = [family.name for metric in found for family in metric.describe()]
    assert names
    assert [name for name in names if f"`{name}" not in manual] == []
