"""Endless seeded streams, and batches of items of similar length."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
_POOL = 16  # batches that are sorted together


def shuffled(items: Sequence[T], seed: int) -> Iterator[T]:
    """Epoch after epoch, each in a new order."""
    rng = random.Random(seed)
    while True:
        yield from rng.sample(items, len(items))


def similar_lengths(
    items: Iterator[T], size: int, length: Callable[[T], int], seed: int
) -> Iterator[list[T]]:
    rng = random.Random(seed)
    while pool := sorted(islice(items, size * _POOL), key=length):
        batches = [pool[start : start + size] for start in range(0, len(pool), size)]
        yield from rng.sample(batches, len(batches))
