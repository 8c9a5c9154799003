from pathlib import Path

import pytest

from finevents.errors import SetupError
from finevents.settings import PREFIX, Settings, load_settings


@pytest.fixture
def dotenv(tmp_path, monkeypatch):
    monkeypatch.setitem(Settings.model_config, "env_file", tmp_path / ".env")
    return tmp_path / ".env"


def test_a_flag_beats_the_environment_which_beats_the_file(dotenv, monkeypatch):
    lines = [f"{PREFIX}{name}=file" for name in ("GROUP_ID", "INPUT_TOPIC", "OUTPUT_TOPIC")]
    dotenv.write_bytes("\r\n".join([*lines, "OTHER_PROGRAM=1"]).encode("utf-8-sig"))
    monkeypatch.setenv("FINEVENTS_INPUT_TOPIC", "variable")
    monkeypatch.setenv("FINEVENTS_OUTPUT_TOPIC", "variable")
    monkeypatch.setenv("FINEVENTS_METRICS_PORT", "")
    settings = load_settings(output_topic="flag", input_topic=None)
    assert (settings.group_id, settings.input_topic) == ("file", "variable")
    assert (settings.output_topic, settings.metrics_port) == ("flag", None)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TIMEZONE", "Beijing"),
        ("MIN_CONFIDENCE", "90"),
        ("MIN_CONFIDENCE", "nan"),
        ("METRICS_PORT", "70000"),
        ("INPUT_TOPIC", "^news.*"),
        ("INPUT_TOPIC", "events"),
        ("INPUT_FIELDS", '{"content": "text"}'),
        ("INPUT_FIELDS", '{"title": "body", "text": "body"}'),
        ("KAFKA_CONFIG", '{"sasl.password": "hunter2"'),
        ("KAFKA_CONFIG", '{"sasl.password": ["hunter2"]}'),
    ],
)
def test_a_wrong_value_names_its_variable_and_no_secret(name, value, monkeypatch):
    monkeypatch.setenv(PREFIX + name, value)
    with pytest.raises(SetupError, match=PREFIX + name) as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)


def test_printed_settings_hold_no_secret():
    settings = load_settings(
        database_url="postgresql://u:hunter2@db/x", kafka_config={"sasl.password": "hunter2"}
    )
    assert "hunter2" not in f"{settings} {settings!r}"
    assert "hunter2" in settings.require_database_url()


def test_a_missing_service_names_its_variable():
    with pytest.raises(SetupError, match="FINEVENTS_DATABASE_URL"):
        load_settings().require_database_url()
    with pytest.raises(SetupError, match="FINEVENTS_KAFKA_BOOTSTRAP_SERVERS"):
        load_settings().require_bootstrap_servers()


def test_a_misspelled_variable_is_refused(dotenv, monkeypatch):
    monkeypatch.setenv("FINEVENTS_SERVICE_HOST", "set by Kubernetes")
    monkeypatch.setenv("FINEVENTS_MONITOR_PORT", "tcp://10.0.0.1:8080")
    assert load_settings().input_topic == "news"
    dotenv.write_text("FINEVENTS_INPUT_TOPICS=wire")
    with pytest.raises(SetupError, match="did you mean FINEVENTS_INPUT_TOPIC"):
        load_settings()


def test_every_setting_is_documented():
    page = (Path(__file__).parents[1] / "docs/configuration.md").read_text(encoding="utf-8")
    assert [name for name in Settings.model_fields if PREFIX + name.upper() not in page] == []
