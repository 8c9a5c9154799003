"""Gives the parties other names, so that a model learns contexts and not companies."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from random import Random

from finevents.catalogue import TRIGGER, Catalogue
from finevents_training.corpus.augment import edited, if_labels_agree
from finevents_training.corpus.examples import Example

_PAIR = re.compile(r"(?=([\u4e00-\u9fff]{2}))")
_COMMON = 0.002  # a pair of characters in more of the names than this is no one's own
_ORDINARY = 0.004  # nor is one in more of the documents than this


class Renamer:
    def __init__(self, examples: Sequence[Example], names: Sequence[str], catalogue: Catalogue):
        self._catalogue = catalogue
        by_role: dict[str, set[str]] = defaultdict(set)
        for example in examples:
            for role, name in self._names(example):
                by_role[role].add(name)
        self._by_role = {role: sorted(found) for role, found in by_role.items()}
        every = sorted({*names}.union(*by_role.values()))
        in_names = Counter(pair for name in every for pair in set(_PAIR.findall(name)))
        in_texts = Counter(pair for e in examples for pair in set(_PAIR.findall(e.text)))
        self._rarity = {
            pair: count
            for pair, count in in_names.items()
            if count <= max(_COMMON * len(every), 3)
            and in_texts[pair] <= max(_ORDINARY * len(examples), 3)
        }
        self._cores = [core for name in every if (core := self._core(name))]

    def __call__(self, example: Example, random: Random) -> Example:
        names = dict.fromkeys(self._names(example))
        swaps = {}
        for role, name in names:
            core = self._core(name)
            if random.random() < 0.25 or not core:
                continue
            # A whole name can change only if no short form of it would be left behind.
            if example.text.count(core) == example.text.count(name) and random.random() < 0.6:
                others = random.choices(self._by_role.get(role, [name]), k=8)
                swaps[name] = min(others, key=lambda other: abs(len(other) - len(name)))
            else:
                swaps[core] = random.choice(self._cores or [core])
        edits = [
            (*match.span(), new)
            for old, new in swaps.items()
            for match in re.finditer(re.escape(old), example.text)
        ]
        return if_labels_agree(example, edited(example, edits))

    def _names(self, example: Example) -> Iterable[tuple[str, str]]:
        for fact in example.facts:
            roles = self._catalogue.types[fact.type].roles
            for label in fact.labels:
                if label.role != TRIGGER and roles[label.role].kind == "name":
                    yield label.role, example.value(label)

    def _core(self, name: str) -> str | None:
        """The two characters that most set the name apart."""
        own = [pair for pair in _PAIR.findall(name) if pair in self._rarity]
        return own[0] if own else None
