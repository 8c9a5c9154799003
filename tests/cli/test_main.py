import signal
import subprocess
import sys
from importlib.metadata import version

import pytest

from finevents.cli.main import COMMANDS, run
from finevents.resources import SAMPLE_NEWS
from tests.support.commands import started

NAMES = [name for group in COMMANDS.values() for name in group]
LINE = SAMPLE_NEWS.read_text(encoding="utf-8").splitlines(keepends=True)[0]


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_help_and_refuses_an_unknown_flag(name, capsys):
    assert run([name, "-h"]) == 0
    shown = capsys.readouterr().out
    assert f"finevents {name}" in shown and "--install-completion" not in shown
    assert run([name, "--no-such-flag"]) == 2


def test_the_overview_and_the_version(capsys):
    assert run([]) == 0
    shown = capsys.readouterr().out
    assert [name for name in NAMES if name not in shown] == []
    assert run(["--version"]) == 0
    assert capsys.readouterr().out == f"finevents {version('finevents')}\n"
    assert run(["extrct"]) == 2
    assert "extract" in capsys.readouterr().err


@pytest.mark.parametrize(
    "command", ["migrate", "worker", "publish", "events", "monitor --port 0", "reprocess"]
)
def test_a_missing_setting_is_one_line_and_status_2(command, capsys):
    assert run(command.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "set FINEVENTS_" in line


def test_an_outage_is_status_3(postgres, capsys):
    postgres.stop()
    assert run(["migrate", "--database-url", postgres.url()]) == 3
    assert "PostgreSQL" in capsys.readouterr().err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_waiting_command_quietly(number):
    with started("extract", env={"LC_ALL": "C", "PYTHONUTF8": "0"}) as process:
        process.stdin.write(LINE)
        process.stdin.flush()
        assert "栖梧投资" in process.stdout.readline()  # given while the pipe is still open
        process.send_signal(number)
        assert process.wait(60) == 128 + number
        assert process.stderr.read() == ""


@pytest.mark.parametrize("library", ["typer", "pydantic", "onnxruntime"])
def test_ctrl_c_during_the_first_imports_is_quiet(library):
    script = f"""
import runpy, signal, sys

def interrupt(event, arguments):
    if event == "import" and arguments[0] == {library!r}:
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
runpy.run_module("finevents", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", script, "extract"], input=b"", capture_output=True)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")


@pytest.mark.parametrize("arguments", [["extract", SAMPLE_NEWS], ["--help"], ["--version"]])
def test_a_closed_pipe_ends_a_command_quietly(arguments):
    with started(*arguments) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == ("", 141)


def test_extract_loads_nothing_that_only_services_or_training_need():
    script = (
        "import sys; from finevents.cli.main import run;"
        f"run(['extract', {str(SAMPLE_NEWS)!r}]); print(*sys.modules, file=sys.stderr)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    heavy = {"torch", "sqlalchemy", "confluent_kafka", "grpc", "structlog", "rich", "uvicorn"}
    assert "onnxruntime" in loaded.split() and not heavy & set(loaded.split())
