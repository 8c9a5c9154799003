"""Draws examples from labelled and generated text in set shares, and varies them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, islice
from pathlib import Path
from random import Random
from statistics import mean
from typing import get_args

from finevents.errors import BadInputError
from finevents.files.news import read_news
from finevents.messages import News
from finevents.settings import load_settings
from finevents.text.document import Document
from finevents.text.folding import fold
from finevents.text.windows import WINDOW
from finevents.values.securities import Securities
from finevents_training.corpus import augment
from finevents_training.corpus.columns import with_other_columns
from finevents_training.corpus.examples import Example, example_of
from finevents_training.corpus.own_labels import own_sets
from finevents_training.corpus.renaming import Renamer
from finevents_training.data.labelled import LabelledDocument, LabelledEvent, Scope
from finevents_training.recipe import Job
from finevents_training.synthetic import Genre, Names, generate

_OTHER_SET_SHARE = 10.0


class Corpus:
    """Its sources are each labelled set by name, `own.<name>` for each file of bundled labels
    whose texts are among the `*.unlabelled.jsonl` files, and `generated.<genre>` for templates."""

    def __init__(self, job: Job) -> None:
        self.catalogue = catalogue = job.catalogue
        news = list(_news_in(sorted(job.data.glob("*.unlabelled.jsonl"))))
        self._sets = {
            part.name: [example_of(document, part.scope, catalogue) for document in part.train]
            for part in [*job.sets, *own_sets(news, catalogue)]
            if part.train
        }
        labelled = [example for examples in self._sets.values() for example in examples]
        texts = [example.text for example in labelled]
        texts += [Document(item.text, item.title).text for item in news]
        self.texts = list(dict.fromkeys(texts))
        self._quiet = [example for example in labelled if example.complete and not example.facts]
        self._flashes = [e for e in labelled if e.complete and e.facts and len(e.text) < WINDOW]
        listed = job.data / "securities.csv"
        listings = Securities.load(listed).listings if listed.exists() else []
        named = [listing for listing in listings if listing.short_name and listing.full_name]
        self._names = Names([n.short_name for n in named], [n.full_name for n in named])
        self._rename = Renamer(labelled, [fold(n.short_name) for n in named], catalogue)

    def stream(self, shares: Mapping[str, float], seed: int) -> Iterator[Example]:
        """Each source gets its share of the characters. A set that is not named gets 10."""
        random = Random(seed)
        sources = {name: self._weighted(examples, random) for name, examples in self._sets.items()}
        shares = dict.fromkeys(sources, _OTHER_SET_SHARE) | dict(shares)
        sources |= {f"generated.{g}": self._generated(g, seed) for g in get_args(Genre)}
        drawn = [source for name, source in sources.items() if shares.get(name)]
        weights = [
            shares[name] / mean(min(len(example.text), 4000) for example in islice(source, 100))
            for name, source in sources.items()
            if shares.get(name)
        ]
        while True:
            example = self._varied(next(random.choices(drawn, weights)[0]), random)
            if example.text:
                yield example

    def typed_documents(
        self, shares: Mapping[str, float], seed: int
    ) -> Iterator[tuple[LabelledDocument, Scope]]:
        """The stream as a detector takes it: with types and nothing else."""
        for example in self.stream(shares, seed):
            events = [LabelledEvent(type=fact.type, arguments={}) for fact in example.facts]
            scope = Scope(dict.fromkeys(example.known_types, frozenset()))
            yield LabelledDocument(id="", text=example.text, events=events), scope

    def _weighted(self, examples: Sequence[Example], random: Random) -> Iterator[Example]:
        """Favours rare types a little."""
        kinds = [example.facts[0].type if example.facts else "" for example in examples]
        counts = Counter(kinds)
        weights = list(accumulate(counts[kind] ** -0.25 for kind in kinds))
        while True:
            for example in random.choices(examples, cum_weights=weights, k=100):
                yield self._rename(example, random) if random.random() < 0.7 else example

    def _generated(self, genre: Genre, seed: int) -> Iterator[Example]:
        scope = Scope.of([], self.catalogue)
        for fields in generate(seed, self._names, genre):
            document = LabelledDocument.model_validate(fields)
            if all(event.type in self.catalogue.types for event in document.events):
                yield example_of(document, scope, self.catalogue)

    def _varied(self, example: Example, random: Random) -> Example:
        is_short = len(example.text) < WINDOW
        if "\t" in example.text and random.random() < 0.75:
            example = with_other_columns(example, random)
        if example.complete and is_short and self._quiet:
            example = self._among_other_news(example, random)
        elif example.facts and not is_short and random.random() < 0.04:
            example = augment.without_events(example, self.catalogue)
        elif example.facts and not is_short and random.random() < 0.4:
            example = augment.with_fewer_sentences(example, self.catalogue, random)
        if random.random() < 0.5:
            example = augment.in_another_year(example, random)
        if random.random() < 0.5:
            example = augment.with_other_numbers(example, random)
        if random.random() < (0.05 if is_short else 0.25):
            example = augment.with_other_layout(example, random)
        return example

    def _among_other_news(self, example: Example, random: Random) -> Example:
        draw = random.random()
        if draw < 0.01:
            others = random.choices(self._quiet, k=random.randint(3, 16))
        elif draw < 0.07:
            others = [random.choice(self._quiet)]
        elif draw < 0.10 and self._flashes:
            # Now and then a digest, which lists a day's events one after another.
            count = random.randint(3, 20) if draw < 0.077 else 1
            shortest = (min(random.choices(self._flashes, k=3), key=_length) for _ in range(count))
            others = [self._rename(flash, random) for flash in shortest]
        else:
            return example
        others.insert(random.randint(0, len(others)), example)
        return augment.joined(others, random.choice(["\n", "\n", " ", ""]))


def _news_in(files: Sequence[Path]) -> Iterator[News]:
    for item in read_news(files, load_settings()) if files else ():
        if not isinstance(item, News):
            raise BadInputError(str(item))
        yield item


def _length(example: Example) -> int:
    return len(example.text)
