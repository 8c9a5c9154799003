"""The `finevents` command as a process of its own."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from subprocess import PIPE

COMMAND = [sys.executable, "-m", "finevents"]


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
