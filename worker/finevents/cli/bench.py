"""`finevents bench`: extraction speed on the user's own news and hardware."""

import json
import resource
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, islice
from typing import Annotated

import numpy as np
import typer

from finevents.cli import options
from finevents.cli.output import Skipped, print_table, progress
from finevents.errors import BadInputError
from finevents.extraction.pipeline import Extractor
from finevents.files.news import read_news
from finevents.inference.local import usable_cores
from finevents.messages import News
from finevents.resources import SAMPLE_NEWS
from finevents.settings import load_settings

_MOST_CHARACTERS = 5_000_000  # that are read into memory
_BATCH_CHARACTERS = 64_000  # as a worker takes from a backlog
_MOST_REPEATS = 4  # of a few short items in one batch

app = typer.Typer(add_completion=False)


@app.command()
def bench(
    files: options.Files = None,
    seconds: Annotated[float, typer.Option(min=0, help="For each of the two runs.")] = 5,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    models: options.Models = None,
    securities: options.Securities = None,
    input_fields: options.InputFields = None,
    triton_url: options.TritonUrl = None,
) -> None:
    """Measure extraction on your news, or on the sample news: in batches, then item by item.

    The items are repeated until the time is up. Kafka and PostgreSQL take no part.
    """
    settings = load_settings(
        models=models, securities=securities, input_fields=input_fields, triton_url=triton_url
    )
    skipped = Skipped()
    news = skipped.sift(read_news(files or [SAMPLE_NEWS], settings))
    items = first_characters((item for item in news if not item.withdrawn), _MOST_CHARACTERS)
    if not items:
        raise BadInputError("there is no news to measure")
    started = time.perf_counter()
    with Extractor.from_settings(settings) as extractor, progress("Items") as advance:
        extractor.extract_batch(items[:1])
        start_seconds = time.perf_counter() - started
        figures = {
            "model": extractor.bundle.manifest.name,
            "backend": "Triton" if settings.triton_url else "in process",
            "cores": usable_cores(),
            "items_read": len(items),
            "mean_characters": round(sum(item.size for item in items) / len(items)),
            "load_and_first_item_ms": round(1000 * start_seconds),
            **throughput(extractor, items, seconds, advance),
            **latency(extractor, items, seconds, advance),
            "peak_memory_mb": round(peak_megabytes()),
        }
    if as_json:
        print(json.dumps(figures))
    else:
        print_table(["figure", "value"], [(n.replace("_", " "), v) for n, v in figures.items()])
    raise typer.Exit(skipped.status)


def first_characters(items: Iterable[News], enough: int) -> list[News]:
    """The items from the start until they hold enough characters, or all of them."""
    taken = []
    for item in items:
        taken.append(item)
        enough -= item.size
        if enough <= 0:
            break
    return taken


def throughput(
    extractor: Extractor, items: Sequence[News], seconds: float, advance: Callable[[int], object]
) -> dict[str, float]:
    source = cycle(items)
    count = characters = events = 0
    started = time.perf_counter()
    while not count or time.perf_counter() - started < seconds:
        batch = first_characters(islice(source, len(items) * _MOST_REPEATS), _BATCH_CHARACTERS)
        events += sum(map(len, extractor.extract_batch(batch)))
        count += len(batch)
        characters += sum(item.size for item in batch)
        advance(len(batch))
    elapsed = time.perf_counter() - started
    totals = {"items": count, "characters": characters, "events": events}
    return {f"{name}_per_second": round(total / elapsed, 1) for name, total in totals.items()}


def latency(
    extractor: Extractor, items: Sequence[News], seconds: float, advance: Callable[[int], object]
) -> dict[str, float]:
    times = []
    deadline = time.perf_counter() + seconds
    for item in cycle(items):
        started = time.perf_counter()
        extractor.extract_batch([item])
        times.append(time.perf_counter() - started)
        advance(1)
        if time.perf_counter() > deadline:
            break
    percentiles = {f"latency_p{p}_ms": 1000 * float(np.percentile(times, p)) for p in (50, 90, 99)}
    return {"items_timed_alone": len(times)} | {n: round(v, 2) for n, v in percentiles.items()}


def peak_megabytes() -> float:
    """The most that this process has had resident."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
