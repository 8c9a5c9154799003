"""Cut a text into windows that a model can read, and group them into passages."""

import re
from typing import NamedTuple

WINDOW = 500
MAX_VALUE = 48  # the longest value that is whole in some window wherever it stands
PASSAGE = 8  # windows that are read together; bounds the cost of linking in long items
_LEAD = 24  # context in front of a window that starts inside a sentence
_SENTENCE = re.compile(r"[^。!?;\n]+[。!?;\n]*|[。!?;\n]+")


class Window(NamedTuple):
    """Shows `text[start:end]` and answers for the values that begin in `own`."""

    start: int
    end: int
    own: range


def sentences(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in _SENTENCE.finditer(text)]


def windows(text: str) -> list[Window]:
    """Windows whose `own` ranges tile the text. They overlap unless they meet at a full stop."""
    found: list[Window] = []
    start = own_start = 0
    while len(text) - start > WINDOW:
        limit = start + WINDOW
        if own_end := text.rfind("。", start + WINDOW // 2, limit) + 1:
            end = next_start = own_end
        else:
            # A line break may sit inside a value, so it is a good place to cut but not a safe one.
            latest = limit - MAX_VALUE
            own_end = text.rfind("\n", start + WINDOW // 2, latest) + 1 or latest
            end, next_start = own_end + MAX_VALUE, own_end - _LEAD
        found.append(Window(start, end, range(own_start, own_end)))
        start, own_start = next_start, own_end
    if own_start < len(text):
        found.append(Window(start, len(text), range(own_start, len(text))))
    return found


def passages(text: str) -> list[list[Window]]:
    """Runs of windows. Each later run also has the item's opening, which names its subject,
    and the window before it, so that an event across the seam is seen whole."""
    every = windows(text)
    later = range(PASSAGE, len(every), PASSAGE - 2)
    first = [every[:PASSAGE]] if every else []
    return first + [[every[0], *every[i - 1 : i + PASSAGE - 2]] for i in later]
