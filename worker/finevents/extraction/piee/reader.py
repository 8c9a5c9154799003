"""Runs a tagging model over passages, and fills records from the spans that it finds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from finevents.catalogue import Catalogue
from finevents.errors import SetupError
from finevents.extraction.piee import decoders, layout
from finevents.extraction.piee.filling import fill
from finevents.extraction.records import Mention, Passage, Record
from finevents.inference.backend import Backend, Outputs
from finevents.inference.bundle import Bundle, ExtractorSpec
from finevents.inference.vocabulary import Tokens, Vocabulary
from finevents.text.windows import Window

_SECOND_TYPE = 0.5  # a joint model's other types count from this share of the likeliest


class _Query(NamedTuple):
    """One row, and the types (for MRC, with the role) that its spans are for."""

    passage: int
    window: Window
    tokens: Tokens
    shift: int
    asked: list[tuple[str, str | None]]


class SpanReader:
    """A `Reader` of a model's parts, so that training can score one before it is exported."""

    def __init__(
        self,
        spec: ExtractorSpec,
        catalogue: Catalogue,
        vocabulary: Vocabulary,
        labels: layout.Labels,
        backend: Backend,
    ) -> None:
        self._spec, self._catalogue, self._vocabulary = spec, catalogue, vocabulary
        self._labels, self._backend = labels, backend
        self._transitions = np.array(labels.transitions) if labels.transitions else None

    def read(self, passages: Sequence[Passage]) -> list[list[Record]]:
        queries = [query for i, each in enumerate(passages) for query in self._queries(i, each)]
        outputs = self._backend.run(self._spec, [query.tokens for query in queries])
        mentions: dict[tuple[int, str], dict[str, list[Mention]]] = {}
        belief: dict[tuple[int, str], float] = defaultdict(float)
        decoded = self._decode(outputs, [len(query.tokens) for query in queries])
        for query, output, spans in zip(queries, outputs, decoded, strict=True):
            passage = passages[query.passage]
            for event_type, question in query.asked:
                if not (score := self._type_score(event_type, passage, output)):
                    continue
                key = query.passage, event_type
                belief[key] = max(belief[key], score)
                by_role = mentions.setdefault(key, {})
                for span in spans:
                    role = question or self._labels.names[span.label - 1]
                    mention = _mention(span, query, passage.document.text)
                    if mention and role in self._labels.roles[event_type]:
                        by_role.setdefault(role, []).append(mention)
        records: list[list[Record]] = [[] for _ in passages]
        for (i, event_type), by_role in mentions.items():
            for record in fill(passages[i].document, event_type, by_role, self._catalogue):
                record.confidence = min(record.confidence, belief[i, event_type])
                records[i].append(record)
        return records

    def _queries(self, index: int, passage: Passage) -> Iterator[_Query]:
        """Types that put the same words in front of the text share their rows."""
        asked = defaultdict(list)
        for name in (name for name in self._spec.types if name in passage.types):
            for role in self._labels.roles[name] if self._spec.decoder == "mrc" else [None]:
                asked[layout.prompt(self._spec, self._catalogue, name, role)].append((name, role))
        for prompt, wanted in asked.items():
            for window in (part for w in passage.windows for part in layout.fitted(w, prompt)):
                tokens, shift = layout.row(self._vocabulary, prompt, passage.document.text, window)
                yield _Query(index, window, tokens, shift, wanted)

    def _decode(self, outputs: list[Outputs], lengths: list[int]) -> list[list[decoders.Found]]:
        if self._spec.decoder == "mrc":
            return list(map(decoders.decode_mrc, outputs, lengths))
        if self._spec.decoder == "biaffine":
            return list(map(decoders.decode_biaffine, outputs, lengths))
        return decoders.decode_tags(outputs, lengths, self._transitions)

    def _type_score(self, event_type: str, passage: Passage, output: Outputs) -> float:
        """The detector's; or a joint model's own, whose `types` start with "no event"."""
        if self._spec.decoder != "joint":
            return passage.types[event_type]
        shares = output["types"]
        own = shares[self._spec.types.index(event_type) + 1]
        likely = own > shares[0] and own >= _SECOND_TYPE * shares.max()
        return float(1 - shares[0]) if likely else 0


class TaggingReader(SpanReader):
    """The `Reader` of a bundle's extractor that tags spans."""

    def __init__(self, bundle: Bundle, spec: ExtractorSpec, backend: Backend) -> None:
        path = bundle.folder / spec.name / layout.LABELS
        try:
            labels = layout.Labels.model_validate_json(path.read_bytes())
        except (OSError, ValueError) as error:
            raise SetupError(f"cannot read {path}") from error
        super().__init__(spec, bundle.catalogue, bundle.vocabulary(spec), labels, backend)


def _mention(span: decoders.Found, query: _Query, text: str) -> Mention | None:
    """The span without white space at its ends, if this window answers for it."""
    start, end = span.start + query.shift, span.end + query.shift
    if start < query.window.start or end > query.window.end:
        return None
    value = text[start:end]
    start, end = end - len(value.lstrip()), start + len(value.rstrip())
    return (
        Mention(start, end, span.confidence) if start < end and start in query.window.own else None
    )
