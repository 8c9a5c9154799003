"""Labelled documents as rows for a tagger. A value given as a string is tagged wherever it is."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from finevents.catalogue import Catalogue
from finevents.extraction.piee import layout
from finevents.inference.bundle import ExtractorSpec
from finevents.inference.padding import bucket
from finevents.inference.vocabulary import Tokens, Vocabulary
from finevents.text.document import Document
from finevents.text.windows import MAX_VALUE, Window, windows
from finevents_training.data.batching import shuffled, similar_lengths
from finevents_training.data.labelled import LabelledDocument, LabelledSet, Scope
from finevents_training.data.occurrences import Occurrences
from finevents_training.loop import Batch

_MARGIN = 2  # tokens beside a value of a partial document that are known to be outside it


class _Place(NamedTuple):
    start: int
    end: int
    type: str
    role: str


@dataclass(frozen=True)
class Example:
    tokens: Tokens
    spans: list[tuple[int, int, int]]  # start, end and label; they never overlap
    partial: bool
    unknown_labels: list[int]
    types: list[int]  # those with a value in the row, counted from 1; [0] for none
    unknown_types: list[int]


def labelled_roles(sets: Sequence[LabelledSet], catalogue: Catalogue) -> layout.Labels:
    """The types and roles that have at least one value to learn from."""
    roles = defaultdict(set)
    for event in (e for labelled in sets for document in labelled.train for e in document.events):
        for role, _ in event.values():
            roles[event.type].add(role)
    return layout.Labels(roles={t: tuple(sorted(roles[t])) for t in catalogue.types if t in roles})


@dataclass(frozen=True)
class ExampleMaker:
    spec: ExtractorSpec
    catalogue: Catalogue
    vocabulary: Vocabulary
    labels: layout.Labels

    def examples(self, labelled: LabelledDocument, scope: Scope) -> Iterator[Example]:
        document = Document(labelled.text, labelled.title)
        occurrences = Occurrences(document)
        places = {
            _Place(start, end, event.type, role)
            for event in labelled.events
            for role, value in event.values()
            for start, end in occurrences.of(value)
            if end - start <= MAX_VALUE
        }
        for types, read in self._readings(labelled, scope, windows(document.text)):
            for role in self._questions(types, scope):
                prompt = layout.prompt(self.spec, self.catalogue, types[0], role)
                wanted = [p for p in places if p.type in types and role in (None, p.role)]
                for window in (part for w in read for part in layout.fitted(w, prompt)):
                    tokens, shift = layout.row(self.vocabulary, prompt, document.text, window)
                    inside = [p for p in wanted if window.start <= p.start and p.end <= window.end]
                    if inside or not labelled.partial:
                        yield self._example(tokens, shift, inside, types, scope, labelled.partial)

    def _readings(
        self, labelled: LabelledDocument, scope: Scope, every: list[Window]
    ) -> Iterator[tuple[list[str], list[Window]]]:
        """The types that share a reading of the document, and the windows to read."""
        known = [name for name in self.spec.types if name in scope.roles]
        present = [name for name in known if any(e.type == name for e in labelled.events)]
        absent = [name for name in known if name not in present]
        if not self.spec.type_prior and self.spec.decoder != "mrc":
            if known:
                yield present or known, every
            return
        for name in present:
            yield [name], every
        # A detector can be wrong, so the model also learns to find nothing for an absent type.
        # Without the prior it could not tell that it is asked about another one.
        if absent and (self.spec.type_prior or not present):
            yield [random.Random(labelled.id).choice(absent)], every[:1] if present else every

    def _questions(self, types: list[str], scope: Scope) -> Sequence[str | None]:
        if self.spec.decoder != "mrc":
            return [None]
        return [role for role in self.labels.roles[types[0]] if scope.labels(types[0], role)]

    def _example(
        self,
        tokens: Tokens,
        shift: int,
        places: list[_Place],
        types: list[str],
        scope: Scope,
        partial: bool,
    ) -> Example:
        names = self.labels.names
        spans: list[tuple[int, int, int]] = []
        for place in sorted(places, key=lambda place: (place.start - place.end, place)):
            start, end = place.start - shift, place.end - shift
            if all(end <= taken[0] or taken[1] <= start for taken in spans):
                spans.append((start, end, names.index(place.role) + 1))
        roles = {role for name in types for role in self.labels.roles[name]}
        unknown = [role for role in roles if not any(scope.labels(name, role) for name in types)]
        found = {place.type for place in places}
        numbered = list(enumerate(self.spec.types, 1))
        return Example(
            tokens,
            spans,
            partial,
            unknown_labels=[names.index(role) + 1 for role in unknown],
            types=[number for number, name in numbered if name in found] or [0],
            unknown_types=[number for number, name in numbered if name not in scope.roles],
        )


class ExampleStream:
    """Batches of the rows with values, mixed with at most `negatives` times as many without."""

    def __init__(
        self,
        examples: Iterable[Example],
        maker: ExampleMaker,
        size: int,
        tokens: int,
        negatives: float,
    ) -> None:
        every = list(examples)
        self.positive = [example for example in every if example.spans]
        self.negative = [example for example in every if not example.spans]
        self._size, self._tokens, self._negatives = size, tokens, negatives
        self._labels, self._types = len(maker.labels.names) + 1, len(maker.spec.types) + 1

    def __call__(self, seed: int) -> Iterator[Batch]:
        for group in similar_lengths(self._mixed(seed), self._size, lambda e: len(e.tokens), seed):
            parts = math.ceil(len(group) * len(group[-1].tokens) / self._tokens)
            yield from (self.collate(group[i::parts]) for i in range(min(parts, len(group))))

    def _mixed(self, seed: int) -> Iterator[Example]:
        ratio = min(len(self.negative) / len(self.positive), self._negatives)
        positive, negative = shuffled(self.positive, seed), shuffled(self.negative, seed)
        rng = random.Random(seed)
        while True:
            yield next(negative if rng.random() < ratio / (1 + ratio) else positive)

    def collate(self, examples: Sequence[Example]) -> Batch:
        """The tensors that `networks.heads` and `TypeClassifier` describe."""
        count = len(examples)
        shape = count, bucket(max(len(example.tokens) for example in examples))
        tokens, tags, widths = np.zeros((3, *shape), np.int64)
        known, allowed = np.zeros(shape, bool), np.ones((count, self._labels), bool)
        types = np.zeros((count, self._types), np.float32)
        types_known = np.ones(types.shape, bool)
        for i, example in enumerate(examples):
            length = len(example.tokens)
            tokens[i, :length] = example.tokens
            known[i, :length] = not example.partial
            for start, end, label in example.spans:
                tags[i, start], tags[i, start + 1 : end] = 2 * label - 1, 2 * label
                widths[i, start] = end - start - 1
                known[i, max(start - _MARGIN, 0) : end + _MARGIN] = True
            known[i, 0] = known[i, length - 1 :] = False  # decoding takes these for O
            allowed[i, example.unknown_labels] = False
            types[i, example.types] = 1 / len(example.types)
            types_known[i, example.unknown_types] = False
        arrays = {"tokens": tokens, "tags": tags, "widths": widths, "known": known}
        arrays |= {"allowed": allowed, "types": types, "types_known": types_known}
        return {name: torch.from_numpy(array) for name, array in arrays.items()}
