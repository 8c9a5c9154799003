"""Running the `finevents` command in tests."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from subprocess import PIPE

from benchmarks.fleet import COMMAND
from finevents import Extractor


@contextmanager
def started(*arguments, env=None, **options):
    """In a folder without a .env file, with pipes for all three streams; ended on the way out."""
    options = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "encoding": "utf-8"} | options
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [*COMMAND, *map(str, arguments)], cwd=folder, env=os.environ | (env or {}), **options
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def break_extraction_of(news_id, monkeypatch):
    """In this process, any batch that holds the item raises as a bug would."""
    extract_batch = Extractor.extract_batch

    def failing(self, batch):
        if any(news.id == news_id for news in batch):
            raise IndexError
        return extract_batch(self, batch)

    monkeypatch.setattr(Extractor, "extract_batch", failing)
