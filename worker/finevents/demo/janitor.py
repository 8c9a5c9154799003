"""A process that outlives its parent just long enough to end a server and remove its folder.

The parent writes the server's process id (0 for none) on a line of standard input whenever it
changes. The input closes however the parent ends, SIGKILL included.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress


def clean_up(folder: str) -> None:
    server = int(("0", *sys.stdin)[-1])
    with suppress(ProcessLookupError):
        if server:
            os.kill(server, signal.SIGQUIT)
            for _ in range(100):
                time.sleep(0.05)
                os.kill(server, 0)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    clean_up(sys.argv[1])
