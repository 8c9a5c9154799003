"""Find the subcommand, import only its module, and turn failures into a line and a status."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from finevents.cli.output import warn
from finevents.errors import FineventsError, SetupError, UnavailableError

# A command's module is `cli/<name>.py`, and its `app` is a Typer.
COMMANDS = {
    "Try it": {
        "demo": "Run the whole service on sample news or your files, with nothing to set up.",
        "extract": "Print the events in news files or standard input.",
    },
    "Run the service": {
        "migrate": "Create or upgrade the database.",
        "worker": "Read news from Kafka; store and publish its events.",
        "publish": "Send news files to the input topic.",
        "securities": "Load or show the list that links names to stock symbols.",
        "dead-letters": "List or retry the messages that could not be read.",
        "reprocess": "Extract stored news again with the current models.",
    },
    "Read the feed": {
        "events": "Query or follow the stored events.",
        "monitor": "Serve a live page of the stored events.",
    },
    "Work on the models": {
        "data": "Convert and generate training data.",
        "train": "Train a bundle from a recipe.",
        "evaluate": "Score a bundle on labelled documents.",
        "export": "Write a Triton model repository.",
        "bench": "Measure throughput and latency.",
    },
}

BAD_INPUT, BAD_SETUP, UNAVAILABLE = 1, 2, 3
CLOSED_PIPE = 141  # what a shell reports for SIGPIPE


def main() -> None:
    """The console script: prepares the process, then runs the command."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            # JSON is UTF-8 whatever the locale says, and a file's name need not be.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:  # nohup's choice stands
            signal.signal(number, _exit_on_signal)
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError as error:
        # Python flushes again on its way out, and would complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = status or _report(error)
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    name, *rest = arguments or ["--help"]
    try:
        if any(name in group for group in COMMANDS.values()):
            app = import_module(f"finevents.cli.{name.replace('-', '_')}").app
            program = f"finevents {name}"
        else:
            app, program, rest = _overview(), "finevents", [name, *rest]
        typer.main.get_command(app).main(rest, program, help_option_names=["-h", "--help"])
    except SystemExit as stop:
        # Typer answers a closed pipe with status 1, which here means bad input.
        return CLOSED_PIPE if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (FineventsError, OSError) as error:
        return _report(error)
    return 0


def _report(error: Exception) -> int:
    if isinstance(error, BrokenPipeError):
        return CLOSED_PIPE
    if isinstance(error, OSError):
        warn(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
        return BAD_SETUP
    warn(str(error))
    if isinstance(error, UnavailableError):
        return UNAVAILABLE
    return BAD_SETUP if isinstance(error, SetupError) else BAD_INPUT


def _exit_on_signal(number: int, _frame: object) -> NoReturn:
    # An exception, unlike the default action, lets every command clean up after itself.
    raise SystemExit(128 + number)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"finevents {version('finevents')}")
        raise typer.Exit


def _overview() -> typer.Typer:
    """Lists the commands without importing them."""
    app = typer.Typer(add_completion=False)

    @app.callback()
    def overview(
        version: Annotated[
            bool,
            typer.Option("--version", callback=_show_version, help="Show the version and exit."),
        ] = False,
    ) -> None:
        """Structured events from Chinese financial news. Start with `finevents demo`."""

    for panel, group in COMMANDS.items():
        for name, summary in group.items():
            app.command(name, help=summary, rich_help_panel=panel)(_misplaced)
    return app


def _misplaced() -> None:
    raise SetupError("the command's name must come first")
