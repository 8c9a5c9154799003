"""What the speed comparisons share: their arguments, their news and their clocks."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from finevents import Extractor, News
from finevents.cli.bench import first_characters
from finevents.cli.output import Skipped
from finevents.files.news import read_news
from finevents.settings import load_settings


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float  # of this process; a busy machine disturbs it less


def parser(description: str | None, characters: int) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    arguments.add_argument("files", nargs="+", type=Path, help="news, as `extract` reads it")
    arguments.add_argument(
        "--characters", type=int, default=characters, help="from the start of each file"
    )
    return arguments


def load(file: Path, characters: int) -> list[News]:
    return first_characters(Skipped().sift(read_news([file], load_settings())), characters)


def new_extractor(**flags: object) -> Extractor:
    """As the commands make it, so that FINEVENTS_MODELS counts on every side of a ratio."""
    return Extractor.from_settings(load_settings(**flags))


def timed(work: Callable[[], object], repeats: int = 1) -> Timing:
    """The median of the runs."""
    timings = []
    for _ in range(repeats):
        started, cpu_started = time.perf_counter(), time.process_time()
        work()
        timings.append(Timing(time.perf_counter() - started, time.process_time() - cpu_started))
    return sorted(timings)[repeats // 2]


def bare_extraction(extractor: Extractor, items: Sequence[News], repeats: int = 3) -> Timing:
    extractor.extract_batch(items[:8])
    return timed(lambda: sum(1 for _ in extractor.extract_many(items)), repeats)


def describe(file: Path, items: Sequence[News]) -> str:
    return f"{file.name}: {len(items):,} items, {sum(item.size for item in items):,} characters"
