"""Ask the detector which types each passage may hold."""

from collections.abc import Sequence

import numpy as np

from finevents.extraction.records import Passage
from finevents.inference.backend import Backend
from finevents.inference.bundle import Bundle
from finevents.inference.vocabulary import Tokens, Vocabulary
from finevents.text.windows import Window


def bag(vocabulary: Vocabulary, text: str, windows: Sequence[Window]) -> Tokens:
    """A detector's input: one window to a row, padded with zeros."""
    rows = np.zeros((len(windows), max(w.end - w.start for w in windows)), np.int32)
    for row, window in zip(rows, windows, strict=True):
        row[: window.end - window.start] = vocabulary.encode(text[window.start : window.end])
    return rows


class Detector:
    def __init__(self, bundle: Bundle, backend: Backend) -> None:
        self._model = bundle.manifest.detector
        self._vocabulary = bundle.vocabulary(self._model)
        self._backend = backend

    def score(self, passages: Sequence[Passage]) -> list[dict[str, float]]:
        bags = [bag(self._vocabulary, p.document.text, p.windows) for p in passages]
        return [
            dict(zip(self._model.types, outputs["scores"].tolist(), strict=True))
            for outputs in self._backend.run(self._model, bags)
        ]
