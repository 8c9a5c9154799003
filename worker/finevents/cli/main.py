"""Find the subcommand, import only its module, and turn failures into a line and a status."""

import signal
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Annotated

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
        "dead-letters": "List or retry the messages that could not be read, stored or published.",
        "reprocess": "Extract stored news again with the current models.",
    },
    "Read the feed": {
        "events": "Query or follow the stored events.",
        "monitor": "Serve a live page of the stored events.",
    },
    "Work on the models": {
        "data": "Import, check, collect and split labelled documents.",
        "train": "Train a bundle from a recipe.",
        "evaluate": "Score a bundle on labelled documents.",
        "export": "Write a Triton model repository.",
        "bench": "Measure throughput and latency.",
    },
}

BAD_INPUT, BAD_SETUP, UNAVAILABLE = 1, 2, 3
CLOSED_PIPE = 141  # what a shell reports for SIGPIPE


def run(arguments: Sequence[str], when_loaded: Callable[[], None] = lambda: None) -> int:
    """Run one command line and return its exit status."""
    name, *rest = arguments or ["--help"]
    try:
        if any(name in group for group in COMMANDS.values()):
            app = import_module(f"finevents.cli.{name.replace('-', '_')}").app
            program = f"finevents {name}"
        else:
            app, program, rest = _overview(), "finevents", [name, *rest]
        when_loaded()
        typer.main.get_command(app).main(rest, program, help_option_names=["-h", "--help"])
    except SystemExit as stop:
        # Typer answers a closed pipe with status 1, which here means bad input.
        return CLOSED_PIPE if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (FineventsError, OSError) as error:
        return report(error)
    return 0


def report(error: Exception) -> int:
    """Says what went wrong, and gives the exit status for it."""
    if isinstance(error, BrokenPipeError):
        return CLOSED_PIPE
    if isinstance(error, OSError):
        warn(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
        return BAD_SETUP
    warn(str(error))
    if isinstance(error, UnavailableError):
        return UNAVAILABLE
    return BAD_SETUP if isinstance(error, SetupError) else BAD_INPUT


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
