"""The `finevents` command, or `python -m finevents`, as a process: its signals and its streams."""

import os
import signal
import sys
from typing import NoReturn


def main() -> None:
    # Until the command is loaded there is nothing to clean up, so Ctrl-C just ends the process.
    # Inside a library's import, an exception would come out as a traceback, or be swallowed.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            # JSON is UTF-8 whatever the locale says, and a file's name need not be.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")

    from finevents.cli.main import report, run

    status = run(sys.argv[1:], when_loaded=_catch_signals)
    try:
        sys.stdout.flush()
    except OSError as error:
        # Python flushes again on its way out, and would complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = status or report(error)
    sys.exit(status)


def _catch_signals() -> None:
    exits = dict.fromkeys(("SIGTERM", "SIGHUP"), _exit_on_signal)
    for name, handler in {"SIGINT": signal.default_int_handler, **exits}.items():
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:  # nohup's choice stands
            signal.signal(number, handler)


def _exit_on_signal(number: int, _frame: object) -> NoReturn:
    # An exception, unlike the default action, lets every command clean up after itself.
    raise SystemExit(128 + number)


if __name__ == "__main__":
    main()
