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


def marginals(tags: Array, scores: Array, transitions: Array) -> Array:
    """Each candidate's probability, summed over all paths through it."""
    weights, moves = np.exp(scores), np.exp(transitions)
    onward, back = weights.copy(), np.ones_like(weights)
    for i in range(1, tags.shape[1]):
        step = moves[tags[:, i - 1, :, None], tags[:, i, None, :]]
        onward[:, i] = _normalised((onward[:, i - 1, None] @ step)[:, 0] * weights[:, i])
        step = moves[tags[:, -i - 1, :, None], tags[:, -i, None, :]]
        back[:, -i - 1] = _normalised((step @ (back[:, -i] * weights[:, -i])[..., None])[..., 0])
    return _normalised(onward * back)


def _normalised(weights: Array) -> Array:
    shares: Array = weights / weights.sum(-1, keepdims=True)
    return shares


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
    if transitions is None:
        path, chances = np.zeros(shape[:2], int), np.exp(scores)
    else:
        # A CRF's scores are no probabilities until the transitions have had their say.
        path, chances = viterbi(tags, scores, transitions), marginals(tags, scores, transitions)
    chosen = (np.take_along_axis(array, path[..., None], 2)[..., 0] for array in (tags, chances))
    return [_tagged_spans(*pair) for pair in zip(*chosen, strict=True)]


def _tagged_spans(tags: Array, chances: Array) -> list[Found]:
    """Each B with the I tags that follow it. An I without its B starts nothing."""
    spans = []
    for start in np.flatnonzero(tags % 2).tolist():
        end = start + 1
        while end < len(tags) and tags[end] == tags[start] + 1:
            end += 1
        confidence = round(float(chances[start:end].mean()), 6)  # free of the padding's rounding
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
