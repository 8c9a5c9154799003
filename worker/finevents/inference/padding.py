"""Rows of many lengths into batches of a few shapes.

Triton merges only requests of the same shape, and a GPU tunes its kernels for each shape. A row's
padding follows from its own length alone, so its result does not depend on the rows beside it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from finevents.inference.backend import Outputs
from finevents.inference.vocabulary import PAD, Tokens

MAX_BATCH_ROWS = 64
_SHORTEST = 32


@dataclass(frozen=True)
class Batch:
    places: list[int]  # where its rows stood in the caller's sequence
    tokens: Tokens


def bucket(length: int) -> int:
    """The next of 1, 2, 3, 4, 6, 8, 12, ... 256, 384, 512: less than a third is padding."""
    step = 1 << max((length - 1).bit_length() - 2, 0)
    return max(-(-length // step) * step, 1)


def pad_to(row: Tokens, shape: tuple[int, ...]) -> Tokens:
    padded = np.full(shape, PAD, np.int32)
    padded[tuple(map(slice, row.shape))] = row
    return padded


def batches(rows: Sequence[Tokens], max_tokens: int) -> Iterator[Batch]:
    """Every row once. Only a batch of one row can hold more than `max_tokens`."""
    groups = defaultdict(list)
    for place, row in enumerate(rows):
        *outer, length = row.shape
        groups[*map(bucket, outer), bucket(max(length, _SHORTEST))].append(place)
    for shape, places in groups.items():
        size = min(max(max_tokens // prod(shape), 1), MAX_BATCH_ROWS)
        for start in range(0, len(places), size):
            chosen = places[start : start + size]
            yield Batch(chosen, np.stack([pad_to(rows[place], shape) for place in chosen]))


def unbatch(batch: Batch, outputs: Mapping[str, NDArray[Any]]) -> dict[int, Outputs]:
    """Each row's outputs, by its place."""
    return {
        place: {name: array[index] for name, array in outputs.items()}
        for index, place in enumerate(batch.places)
    }
