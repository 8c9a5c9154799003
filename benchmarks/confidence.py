"""What a confidence means, and what each threshold gives, on labelled documents.

python -m benchmarks.confidence wire.dev.jsonl ccks.dev.jsonl

An event counts as right if it is paired with a labelled record that has most of its values.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from finevents import Event, Extractor, News
from finevents.cli.output import print_table
from finevents_training.data.labelled import LabelledDocument, Scope, read_documents
from finevents_training.scoring import Scores, from_event

_THRESHOLDS = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95)


def verdicts(
    scores: Scores, document: LabelledDocument, events: Sequence[Event]
) -> Iterator[tuple[float, bool]]:
    """Scores a document, and gives each counted event's confidence and whether it is right."""
    predicted = [from_event(event) for event in events]
    confidence = {id(each): event.confidence for each, event in zip(predicted, events, strict=True)}
    for pair in scores.add(document, predicted):
        if pair.predicted:
            wanted, said = pair.facts
            yield confidence[id(pair.predicted.event)], 2 * len(wanted & said) > len(said)


def report(extractor: Extractor, file: Path) -> None:
    documents = read_documents(file, extractor.bundle.catalogue)
    scope = Scope.of(documents, extractor.bundle.catalogue)
    items = [News(id=each.id, title=each.title, text=each.text) for each in documents]
    rows = []
    for low, high in pairwise((*_THRESHOLDS, 1.01)):
        extractor.min_confidence, scores = low, Scores(scope)
        band = [
            right
            for document, events in zip(documents, extractor.extract_batch(items), strict=True)
            for confidence, right in verdicts(scores, document, events)
            if confidence < high
        ]
        total = scores.total()
        shares = (total.precision, total.recall, scores.false_alarms or 0, fmean(band or [0]))
        rows.append((low, *(f"{share:.3f}" for share in shares), len(band)))
    print(file.name)
    print_table(["from", "precision", "recall", "false alarms", "right in band", "events"], rows)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("files", type=Path, nargs="+")
    arguments.add_argument("--models", type=Path)
    wanted = arguments.parse_args()
    with Extractor(wanted.models) as extractor:
        for file in wanted.files:
            report(extractor, file)


if __name__ == "__main__":
    main()
