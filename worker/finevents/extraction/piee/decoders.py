"""From each head's outputs to labelled spans, in positions of the row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from finevents.inference.backend import Outputs
from finevents.text.windows import MAX_VALUE

Array = NDArray[Any]


class Found(NamedTuple):
    start: int
    end: int
    label: int
    confidence: float


def viterbi(tags: Array, scores: Array, transitions: Array) -> Array:
    """For `[rows, length, candidates]` tags and their scores, the best path's candidates."""
    rows, length, _ = tags.shape
    came_from = np.zeros(tags.shape, np.int8)
    best = scores[:, 0]
    for i in range(1, length):
        steps = best[:, :, None] + transitions[tags[:, i - 1, :, None], tags[:, i, None, :]]
        came_from[:, i] = steps.argmax(1)
        best = steps.max(1) + scores[:, i]
    path = np.zeros((rows, length), np.int64)
    path[:, -1] = best.argmax(1)
    every = np.arange(rows)
    for i in range(length - 1, 0, -1):
        path[:, i - 1] = came_from[every, i, path[:, i]]
    return path


def decode_tags(
    outputs: Sequence[Outputs], lengths: Sequence[int], transitions: Array | None
) -> list[list[Found]]:
    """Rows of `tags` and their log-probabilities `scores`, likeliest first for each token.

    The rows are decoded together. As in training, a row's two ends and its padding are O.
    """
    if not outputs:
        return []
    shape = (len(outputs), max(lengths), outputs[0]["tags"].shape[-1])
    tags, scores = np.zeros(shape, np.int32), np.zeros(shape)
    for i, (output, length) in enumerate(zip(outputs, lengths, strict=True)):
        inner = slice(1, length - 1)
        tags[i, inner], scores[i, inner] = output["tags"][inner], output["scores"][inner]
    path = np.zeros(shape[:2], int) if transitions is None else viterbi(tags, scores, transitions)
    chosen = (np.take_along_axis(array, path[..., None], 2)[..., 0] for array in (tags, scores))
    return [_tagged_spans(*pair) for pair in zip(*chosen, strict=True)]


def _tagged_spans(tags: Array, scores: Array) -> list[Found]:
    """Each B with the I tags that follow it. An I without its B starts nothing."""
    spans = []
    for start in np.flatnonzero(tags % 2).tolist():
        end = start + 1
        while end < len(tags) and tags[end] == tags[start] + 1:
            end += 1
        confidence = float(np.exp(scores[start:end].mean()))
        spans.append(Found(start, end, int(tags[start] + 1) // 2, confidence))
    return spans


def decode_mrc(output: Outputs, length: int) -> list[Found]:
    """A span is a start and an end with no other start or end between them."""
    opening, closing = output["boundaries"][:length].T
    spans, start = [], None
    for i in np.flatnonzero((opening > 0.5) | (closing > 0.5)).tolist():
        if opening[i] > 0.5:
            start = i
        if closing[i] > 0.5:
            if start is not None and i - start < MAX_VALUE:
                spans.append(Found(start, i + 1, 1, float(min(opening[start], closing[i]))))
            start = None
    return spans


def decode_biaffine(output: Outputs, length: int) -> list[Found]:
    """Best first, unless a span crosses, holds or sits inside one that is already taken."""
    spans, taken = [], np.zeros(length, bool)
    for i in np.flatnonzero(output["scores"] > 0):
        start, width = divmod(int(output["spans"][i]), MAX_VALUE)
        end = start + width + 1
        if end <= length and not taken[start:end].any():
            taken[start:end] = True
            spans.append(Found(start, end, int(output["labels"][i]), float(output["scores"][i])))
    return spans
