"""A quick dev score during training, through the product's own decoding."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, takewhile
from statistics import mean

import torch

from finevents.catalogue import Catalogue
from finevents.extraction.linking import LinkingReader
from finevents.extraction.records import Passage
from finevents.inference.backend import Outputs
from finevents.inference.bundle import ExtractorSpec
from finevents.inference.vocabulary import Vocabulary
from finevents.text.document import Document
from finevents.text.windows import passages
from finevents_training.corpus.examples import suggested_types
from finevents_training.data.labelled import LabelledDocument, Scope
from finevents_training.linked.finder import MentionFinder
from finevents_training.linked.linker import ServedLinker
from finevents_training.linked.network import Network
from finevents_training.recipe import Job
from finevents_training.scoring import Scores, from_record
from finevents_training.torch_backend import TorchBackend


def spec_of(catalogue: Catalogue) -> ExtractorSpec:
    return ExtractorSpec(
        name="extractor",
        version=0,
        types=tuple(catalogue.types),
        decoder="mentions",
    )


def judge(job: Job, vocabulary: Vocabulary, characters: int, network: Network) -> float | None:
    """Mean record F1 on the first so many characters of each dev set that has events."""
    reader = LinkingReader(
        spec_of(job.catalogue),
        job.catalogue,
        vocabulary,
        TorchBackend(network.finder, MentionFinder.OUTPUTS),
        partial(_link, ServedLinker(network.linker)),
    )
    totals = []
    for part in job.sets:
        ends = accumulate(len(document.text) for document in part.dev)
        count = 1 + len(list(takewhile(lambda end: end < characters, ends)))
        totals.append(score(reader, part.dev[:count], part.scope).total())
    return mean(found) if (found := [total.f1 for total in totals if total.labelled]) else None


def score(reader: LinkingReader, documents: Sequence[LabelledDocument], scope: Scope) -> Scores:
    """In place of a detector, it asks for the types that labels or trigger words suggest."""
    asked = {}
    for index, labelled in enumerate(documents):
        document = Document(labelled.text, labelled.title)
        types = [e.type for e in labelled.events] + suggested_types(document.text, reader.catalogue)
        for windows in passages(document.text)[:1]:
            asked[index] = Passage(document, windows, dict.fromkeys(types, 0.5))
    scores = Scores(scope)
    for (index, passage), records in zip(
        asked.items(), reader.read([*asked.values()]), strict=True
    ):
        found = [from_record(r, passage.document) for r in records if r.confidence >= 0.5]
        scores.add(documents[index], found)
    return scores


def _link(linker: ServedLinker, inputs: Outputs) -> Outputs:
    device = linker.linker.role_ids.device
    with torch.no_grad(), torch.autocast(device.type, enabled=False):
        outputs = linker(*(torch.from_numpy(inputs[name]).to(device) for name in linker.INPUTS))
    return {name: t.cpu().numpy() for name, t in zip(linker.OUTPUTS, outputs, strict=True)}
