"""word2vec's text format: an optional line of sizes, then a word and its numbers on each line."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from finevents.errors import BadInputError

Vectors = dict[str, NDArray[np.float32]]


def read_vectors(path: Path, keep: Callable[[str], bool] = bool) -> Vectors:
    vectors: Vectors = {}
    width = 0
    # Published files often hold a few words that were cut in the middle of a character.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            word, _, rest = line.rstrip().replace("\t", " ").partition(" ")
            if not keep(word) or (number == 1 and word.isdigit() and rest.isdigit()):
                continue
            try:
                vector = np.array(rest.split(), np.float32)
            except ValueError:
                vector = np.empty(0, np.float32)
            width = width or len(vector)
            if not width or len(vector) != width or not np.isfinite(vector).all():
                raise BadInputError(f"{path}:{number}: not a word and {width or 'its'} numbers")
            vectors[word] = vector
    return vectors
