"""How a window is laid out for the mention finder and the linker, in training and in serving."""

import numpy as np
from numpy.typing import NDArray

from finevents.catalogue import TRIGGER, EventType
from finevents.inference.vocabulary import SEPARATOR, START, Tokens, Vocabulary
from finevents.text.windows import Window

MIN_MENTION_LOGIT = -4.0  # about one chance in fifty: the linker is there to choose
_BREAKS = np.array([ord(mark) for mark in "\n。;,"])[:, np.newaxis]


def slots(event_type: EventType) -> list[str]:
    """The order of a type's roles in the linker's outputs."""
    return [TRIGGER, *event_type.roles]


def window_tokens(vocabulary: Vocabulary, text: str, window: Window) -> Tokens:
    """Token `i` is the character at `window.start + i - 1`."""
    tokens = np.empty(window.end - window.start + 2, np.int32)
    tokens[0], tokens[-1] = START, SEPARATOR
    tokens[1:-1] = vocabulary.encode(text[window.start : window.end])
    return tokens


def landmarks(text: str, windows: list[Window]) -> list[NDArray[np.float32]]:
    """For each token: how many characters, lines, sentences and clauses of the passage precede it.

    Text that the passage skips is not counted, so a passage looks alike anywhere in a long item.
    """
    found = []
    before = np.zeros(4, np.float32)
    for window in windows:
        codes = np.frombuffer(text[window.start : window.end].encode("utf-32-le"), np.uint32)
        line, stop, semicolon, comma = codes == _BREAKS
        counts = np.zeros((len(codes) + 2, 4), np.float32)
        counts[2:] = np.stack([codes > 0, line, stop | semicolon, comma], 1).cumsum(0)
        counts += before - counts[window.own.start - window.start + 1]
        before = counts[window.own.stop - window.start + 1]
        found.append(counts)
    return found
