"""Splits that keep near-duplicates together, so that no part is scored on another's text."""

import random
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from finevents.text.document import Document
from finevents_training.data.labelled import LabelledDocument

_SHINGLE = 5  # characters
_BANDS, _ROWS = 32, 4  # MinHash: nearly every pair as alike as _ALIKE shares a band
_ALIKE = 0.6  # Jaccard similarity
_COMPARED = 8  # earlier documents in a band's bucket, which bounds the work on boilerplate
_NOT_A_WORD = re.compile(r"[\W_]+")


def split(
    documents: Sequence[LabelledDocument], shares: Sequence[float], seed: int
) -> list[list[LabelledDocument]]:
    """One part for each share, as near to it as whole groups allow, in the documents' order."""
    groups = near_duplicates(documents)
    random.Random(seed).shuffle(groups)
    parts: list[list[int]] = [[] for _ in shares]
    wanted = [i for i, share in enumerate(shares) if share > 0]
    for group in sorted(groups, key=len, reverse=True):
        emptiest = min(wanted, key=lambda i: (len(parts[i]) + len(group) / 2) / shares[i])
        parts[emptiest] += group
    return [[documents[i] for i in sorted(part)] for part in parts]


def near_duplicates(documents: Sequence[LabelledDocument]) -> list[list[int]]:
    """Groups of indexes, in which each document is much like at least one other."""
    leaders = list(range(len(documents)))

    def leader(i: int) -> int:
        while leaders[i] != i:
            leaders[i] = leaders[leaders[i]]
            i = leaders[i]
        return i

    salts = np.random.PCG64(0).random_raw(_BANDS * _ROWS) | np.uint64(1)
    signatures = [_signature(document, salts) for document in documents]
    buckets: dict[tuple[int, bytes], list[int]] = {}
    for i, signature in enumerate(signatures):
        candidates = set()
        for band, values in enumerate(signature.reshape(_BANDS, _ROWS)):
            bucket = buckets.setdefault((band, values.tobytes()), [])
            candidates.update(bucket[-_COMPARED:])
            bucket.append(i)
        for j in candidates:
            if (signature == signatures[j]).mean() >= _ALIKE:
                leaders[leader(i)] = leader(j)
    groups: dict[int, list[int]] = {}
    for i in range(len(documents)):
        groups.setdefault(leader(i), []).append(i)
    return list(groups.values())


def _signature(document: LabelledDocument, salts: NDArray[np.uint64]) -> NDArray[np.uint64]:
    text = _NOT_A_WORD.sub("", Document(document.text, document.title).text).ljust(_SHINGLE)
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    shingles = np.lib.stride_tricks.sliding_window_view(codes, _SHINGLE) @ salts[:_SHINGLE]
    shingles ^= shingles >> np.uint64(32)
    blocks = np.array_split(shingles, len(shingles) // 4096 + 1)
    lowest: NDArray[np.uint64] = np.min([(b[:, None] * salts).min(0) for b in blocks], 0)
    return lowest
