"""finevents dead-letters"""

import base64
import json
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from finevents.cli import options
from finevents.cli.output import print_table, printable, progress, warn
from finevents.errors import BadInputError
from finevents.settings import Settings, load_settings
from finevents.store import DeadLetter, Store

app = typer.Typer(add_completion=False)

Ids = Annotated[
    list[int] | None,
    typer.Argument(help="From the list; all of them by default.", min=1, max=2**63 - 1),
]


@app.callback(invoke_without_command=True)
def dead_letters(context: typer.Context, database_url: options.DatabaseUrl = None) -> None:
    """Messages that could not be read, stored or published. Without a command, lists them."""
    context.obj = database_url
    if context.invoked_subcommand is None:
        list_letters(context)


@app.command("list")
def list_letters(
    context: typer.Context, ids: Ids = None, database_url: options.DatabaseUrl = None
) -> None:
    """A table on a terminal. In a pipe, JSON Lines that hold each message's bytes in Base64."""
    with Store(_settings(context, database_url).require_database_url()) as store:
        letters = _read(store, ids)
        if not sys.stdout.isatty():
            for letter in letters:
                print(printable(json.dumps(_describe(letter), ensure_ascii=False)))
        elif rows := [_row(letter) for letter in letters]:
            print_table(["id", "received (UTC)", "message", "cause", "starts with"], rows)
        else:
            warn("there are no dead letters")


@app.command()
def retry(
    context: typer.Context,
    ids: Ids = None,
    database_url: options.DatabaseUrl = None,
    input_fields: options.InputFields = None,
    models: options.Models = None,
    triton_url: options.TritonUrl = None,
    securities: options.Securities = None,
    min_confidence: options.MinConfidence = None,
    timezone: options.Timezone = None,
) -> None:
    """Read and extract them again after a fix. A running worker publishes their events."""
    # Listing has no use for the models or Kafka.
    from finevents.stream.retrying import retry_letter
    from finevents.stream.standalone import extractor_and_store

    settings = _settings(
        context,
        database_url,
        input_fields=input_fields,
        models=models,
        triton_url=triton_url,
        securities=securities,
        min_confidence=min_confidence,
        timezone=timezone,
    )
    stored = failed = 0
    with extractor_and_store(settings) as (extractor, store):
        total = len(ids) if ids else store.dead_letters.count()
        with progress("Retrying", total) as advance:
            for letter in _read(store, ids):
                if cause := retry_letter(letter, settings, extractor, store):
                    warn(f"dead letter {letter.id}: {cause}")
                    failed += 1
                else:
                    stored += 1
                advance(1)
    warn(f"stored {stored:,}; {failed:,} still cannot be stored")
    raise typer.Exit(1 if failed else 0)


@app.command()
def discard(
    context: typer.Context,
    ids: Annotated[list[int], typer.Argument(help="From the list.", min=1, max=2**63 - 1)],
    database_url: options.DatabaseUrl = None,
) -> None:
    """Delete dead letters for good."""
    with Store(_settings(context, database_url).require_database_url()) as store:
        for _ in _read(store, ids):  # a mistyped id stops it before anything is deleted
            pass
        warn(f"discarded {store.dead_letters.resolve(ids):,}")


def _settings(context: typer.Context, database_url: str | None, **flags: Any) -> Settings:
    return load_settings(database_url=database_url or context.obj, **flags)


def _read(store: Store, ids: list[int] | None) -> Iterator[DeadLetter]:
    missing: set[int | None] = set(ids or ())
    for letter in store.dead_letters.read(ids or None):
        missing.discard(letter.id)
        yield letter
    if missing:
        raise BadInputError(f"no dead letter has the id {', '.join(sorted(map(str, missing)))}")


def _describe(letter: DeadLetter) -> dict[str, object]:
    origin = letter.origin
    return {
        "id": letter.id,
        "received_at": letter.received_at.isoformat(),
        "topic": origin.topic,
        "partition": origin.partition,
        "offset": origin.offset,
        "cause": letter.cause,
        "key_base64": None if origin.key is None else base64.b64encode(origin.key).decode(),
        "value_base64": None if origin.value is None else base64.b64encode(origin.value).decode(),
    }


def _row(letter: DeadLetter) -> list[object]:
    origin = letter.origin
    return [
        letter.id,
        f"{letter.received_at:%Y-%m-%d %H:%M:%S}",
        f"{origin.topic}[{origin.partition}]@{origin.offset}",
        letter.cause,
        (origin.value or b"")[:200].decode(errors="replace")[:40],
    ]
