"""What a tagging model reads and what its labels mean. Training and serving share this."""

from functools import cached_property

import numpy as np
from pydantic import BaseModel

from finevents.catalogue import TRIGGER, Catalogue
from finevents.inference.bundle import ExtractorSpec
from finevents.inference.vocabulary import SEPARATOR, START, Tokens, Vocabulary
from finevents.text.windows import MAX_VALUE, Window

LABELS = "labels.json"  # in the model's folder
MAX_ROW = 512
_MARKS = 3  # START prompt SEPARATOR text SEPARATOR
_MAX_PROMPT = 128


class Labels(BaseModel, frozen=True, extra="forbid"):
    """Label 0 is none and label `i + 1` is `names[i]`. Its tags are B = 2i + 1 and I = 2i + 2."""

    roles: dict[str, tuple[str, ...]]  # by type: those that the training data labelled
    transitions: list[list[float]] | None = None  # a CRF's, from tag to tag

    @cached_property
    def names(self) -> list[str]:
        return sorted({role for roles in self.roles.values() for role in roles})


def prompt(spec: ExtractorSpec, catalogue: Catalogue, event_type: str, role: str | None) -> str:
    """What goes in front of the text: the type's name as the prior, and MRC's question."""
    definition = catalogue.types[event_type]
    prior = definition.label if spec.type_prior else ""
    if role is None:
        return prior[:_MAX_PROMPT]
    question = "触发词" if role == TRIGGER else definition.roles[role].label
    return f"{prior}{'的' if prior else ''}{question}是什么?"[:_MAX_PROMPT]


def fitted(window: Window, prompt: str) -> list[Window]:
    """The window, or two overlapping halves where the prompt leaves no room for it."""
    start, end, own = window
    if end - start + len(prompt) + _MARKS <= MAX_ROW:
        return [window]
    middle = (start + end) // 2
    return [
        Window(start, middle + MAX_VALUE, range(own.start, middle)),
        Window(middle - MAX_VALUE, end, range(middle, own.stop)),
    ]


def row(vocabulary: Vocabulary, prompt: str, text: str, window: Window) -> tuple[Tokens, int]:
    """The tokens, and what to add to a position in them to get its offset in the text."""
    tokens = np.concatenate(
        [[START], vocabulary.encode(f"{prompt} {text[window.start : window.end]}"), [SEPARATOR]],
        dtype=np.int32,
    )
    tokens[len(prompt) + 1] = SEPARATOR
    return tokens, window.start - len(prompt) - 2
