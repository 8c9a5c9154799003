"""Batches of whatever has arrived: large ones from a file, prompt ones from a slow pipe."""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batches(things: Iterable[T], size: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """A thread reads on while the caller works, until the sizes that wait add up to `enough`."""
    changed = threading.Condition()
    waiting: list[T] = []
    total, finished = 0, False
    failure: Exception | None = None

    def read() -> None:
        nonlocal total, finished, failure
        try:
            for thing in things:
                with changed:
                    waiting.append(thing)
                    total += size(thing)
                    changed.notify()
                    changed.wait_for(lambda: total < enough)  # noqa: B023
        except Exception as error:
            failure = error
        with changed:
            finished = True
            changed.notify()

    # A daemon, because it may be waiting on a pipe when the command ends.
    threading.Thread(target=read, name="read-ahead", daemon=True).start()
    while True:
        with changed:
            changed.wait_for(lambda: waiting or finished)
            batch, total = waiting.copy(), 0
            waiting.clear()
            changed.notify()
        if not batch:
            break
        yield batch
    if failure:
        raise failure
