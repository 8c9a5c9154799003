"""Packs examples of like length into tensors."""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
import torch

from finevents.catalogue import Catalogue
from finevents.extraction.mentions import landmarks, slots, window_tokens
from finevents.inference.vocabulary import Vocabulary
from finevents.text.windows import MAX_VALUE
from finevents_training.corpus.examples import Example
from finevents_training.linked.network import round_up
from finevents_training.linked.targets import NO_STATUS, Targets
from finevents_training.loop import Batch

_POOL = 10  # batches that are sorted together
_OVERHEAD = 32  # a text also costs the linker about this many tokens' work


def batches(
    examples: Iterator[Example],
    vocabulary: Vocabulary,
    catalogue: Catalogue,
    tokens: int,
    seed: int,
) -> Iterator[Batch]:
    random = Random(seed)
    slot_count = max(len(slots(event_type)) for event_type in catalogue.types.values())
    pool: list[Targets] = []
    while True:
        size = 0
        while size < _POOL * tokens:
            pool.append(Targets(next(examples), catalogue, random))
            size += pool[-1].windows[-1].end
        groups: list[list[Targets]] = [[]]
        size = 0
        for passage in sorted(pool, key=lambda p: p.windows[-1].end, reverse=random.random() < 0.5):
            cost = passage.windows[-1].end + _OVERHEAD
            if (size := size + cost) > tokens and groups[-1]:
                groups.append([])
                size = cost
            groups[-1].append(passage)
        pool = groups.pop()
        random.shuffle(groups)
        for group in groups:
            arrays = _windows(group, vocabulary) | _queries(group, slot_count)
            yield {name: torch.from_numpy(array) for name, array in arrays.items()}


def _windows(group: Sequence[Targets], vocabulary: Vocabulary) -> Batch:
    every = [window for passage in group for window in passage.windows]
    shape = len(every), round_up(max(w.end - w.start + 2 for w in every))
    tokens, own = np.zeros(shape, np.int64), np.zeros(shape, bool)
    marks = np.zeros((*shape, 4), np.float32)
    complete = np.zeros(shape[0], bool)
    rows = np.full((len(group), max(len(passage.windows) for passage in group)), -1)
    spans = []
    row = 0
    for index, passage in enumerate(group):
        example = passage.example
        found = landmarks(example.text, passage.windows)
        for place, (window, mark) in enumerate(zip(passage.windows, found, strict=True)):
            shift = window.start - 1
            tokens[row, : len(mark)] = window_tokens(vocabulary, example.text, window)
            marks[row, : len(mark)] = mark
            own[row, window.own.start - shift : window.own.stop - shift] = True
            complete[row] = example.complete
            spans += [
                ((row * shape[1] + start - shift) * MAX_VALUE + end - start - 1, number)
                for (start, end), number in passage.spans.items()
                if start in window.own and end <= window.end
            ]
            rows[index, place], row = row, row + 1
    return {
        "tokens": tokens,
        "own": own,
        "marks": marks,
        "complete": complete,
        "rows": rows,
        "spans": np.array(spans, np.int64).reshape(-1, 2),
    }


def _queries(group: Sequence[Targets], slot_count: int) -> Batch:
    """Tables by span number; the model's own choice of nodes looks its rows up in them."""
    queries = [(index, query) for index, passage in enumerate(group) for query in passage.queries]
    links = [(index, link) for index, (_, query) in enumerate(queries) for link in query.links]
    numbers = max(len(passage.spans) for passage in group) + 1
    anchors = np.zeros((len(queries), numbers, 1), bool)
    roles = np.zeros((len(queries), numbers, slot_count), bool)
    roles_known = np.zeros((len(queries), slot_count), bool)
    for index, (_, query) in enumerate(queries):
        roles_known[index, query.known_slots] = True
        for value in query.anchors:
            anchors[index, value.spans] = True
        for value in query.values:
            roles[index, value.spans, value.slot] = True
    count = max(len(links), 1)
    seeds = np.zeros((count, numbers), bool)
    shares = np.zeros((count, numbers, slot_count), np.float32)
    unfilled = np.zeros((count, slot_count), bool)
    asked, statuses = np.zeros(count, np.int64), np.full(count, NO_STATUS)
    for index, (query_index, link) in enumerate(links):
        asked[index], statuses[index] = query_index, link.status
        seeds[index, link.seed.spans] = True
        unfilled[index, link.known_slots] = True
        filled = [value.slot for value in link.values]
        unfilled[index, filled] = False
        for value in link.values:
            shares[index, value.spans, value.slot] = 1 / filled.count(value.slot) / len(value.spans)
    return {
        "passages": np.array([index for index, _ in queries]),
        "types": np.array([query.type for _, query in queries]),
        "present": np.array([query.present for _, query in queries], np.float32),
        "present_known": np.array([query.known for _, query in queries]),
        "anchors": anchors,
        "anchors_known": np.array([query.all_records_known for _, query in queries]),
        "roles": roles,
        "roles_known": roles_known,
        "link_queries": asked,
        "seeds": seeds,
        "shares": shares,
        "unfilled": unfilled,
        "statuses": statuses,
    }
