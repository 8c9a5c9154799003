"""Changes to an example that leave its labels true."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from random import Random

from finevents.catalogue import TRIGGER, Catalogue
from finevents.text.windows import sentences
from finevents_training.corpus.examples import Example, Fact, Label, Span

Edit = tuple[int, int, str]
_PAIR = re.compile(r"(?=([\u4e00-\u9fff]{2}))")
_QUANTITY = re.compile(r"(?<![\d.,])(?!(?:19|20)\d\d)\d[\d,.]{2,}+(?![-/年月日])")
_YEAR = re.compile(r"20[012]\d(?= ?年|[-/.]\d\d?[-/.]\d|-\d{3})")
_DIGIT_EDGE = re.compile(r"(?<=\d)(?=[\u4e00-\u9fff])|(?<=[\u4e00-\u9fff])(?=\d)")
_SOFT_GAP = re.compile(r"(?<!\d)\s|\s(?!\d)")
_TABLE = re.compile(r"^.*\t.*(?:\n.*\t.*)+", re.MULTILINE)
_LINE, _CELL = re.compile(r".+"), re.compile(r"[^\t]+")
_COUNT_HEADER = re.compile("数量|股数|金额")
_COMMON = 0.002  # a pair of characters in more of the names than this is no one's own
_ORDINARY = 0.004  # nor is one in more of the documents than this


def _moved(example: Example, move: Callable[[Span], Span]) -> tuple[Fact, ...]:
    return tuple(
        fact._replace(
            labels=tuple(
                Label(label.role, tuple(map(move, label.spans)), tuple(map(move, label.echoes)))
                for label in fact.labels
            )
        )
        for fact in example.facts
    )


def edited(example: Example, edits: Iterable[Edit]) -> Example:
    """Replaces slices of the text. An edit over another, or over a label's edge, is left out."""
    labels = [label for fact in example.facts for label in fact.labels]
    edges = {edge for label in labels for span in label.spans + label.echoes for edge in span}
    pieces, kept, done = [], [], 0
    for start, end, text in sorted(edits):
        if start >= done and edges.isdisjoint(range(start + 1, end)):
            pieces += [example.text[done:start], text]
            kept.append((start, end, len(text) - end + start))
            done = end
    shifts = [0, *accumulate(shift for _, _, shift in kept)]
    before_start = [end for _, end, _ in kept]
    # An insertion at a label's end stays outside it.
    before_end = [max(end, start + 1) for start, end, _ in kept]
    facts = _moved(
        example,
        lambda span: (
            span[0] + shifts[bisect_right(before_start, span[0])],
            span[1] + shifts[bisect_right(before_end, span[1])],
        ),
    )
    return replace(example, text="".join(pieces) + example.text[done:], facts=facts)


def joined(examples: Sequence[Example], separator: str) -> Example:
    """Several completely labelled examples as one."""
    facts: list[Fact] = []
    shift = 0
    for example in examples:
        facts += _moved(example, lambda span: (span[0] + shift, span[1] + shift))  # noqa: B023
        shift += len(example.text) + len(separator)
    return replace(
        examples[0],
        text=separator.join(example.text for example in examples),
        facts=tuple(facts),
        known_types=frozenset.intersection(*(example.known_types for example in examples)),
    )


def without_events(example: Example, catalogue: Catalogue) -> Example:
    """What is left of a document without any sentence that has an event word or a label."""
    words = [word for event_type in catalogue.types.values() for word in event_type.triggers]
    told = [
        example.text[slice(*label.spans[0])]
        for fact in example.facts
        for label in fact.labels
        if label.role not in ("company", "announced_on")
    ]
    parts = (example.text[start:end] for start, end in sentences(example.text))
    rest = "".join(part for part in parts if not any(word in part for word in words + told))
    return Example(rest.strip(), (), example.known_types) if rest.strip() else example


def with_other_numbers(example: Example, random: Random) -> Example:
    """One substitution of digits for the whole text, so that equal quantities stay equal."""
    digits = str.maketrans("123456789", "".join(random.sample("123456789", 9)))
    text = _QUANTITY.sub(lambda match: match.group().translate(digits), example.text)
    return _if_labels_agree(example, replace(example, text=text))


def in_another_year(example: Example, random: Random) -> Example:
    shift = random.randint(-4, 12)
    text = _YEAR.sub(lambda match: str(int(match.group()) + shift), example.text)
    return _if_labels_agree(example, replace(example, text=text))


def with_fewer_sentences(example: Example, catalogue: Catalogue, random: Random) -> Example:
    """Leaves out some sentences that have no label, no event word and no figures of a table."""
    words = [word for fact in example.facts for word in catalogue.types[fact.type].triggers]
    taken = {
        position
        for fact in example.facts
        for label in fact.labels
        for span in label.spans + label.echoes
        for position in range(*span)
    }
    edits = [
        (start, end, "")
        for start, end in sentences(example.text)
        if random.random() < 0.3
        and (start == 0 or "。" in example.text[start:end])
        and taken.isdisjoint(range(start, end))
        and not any(word in example.text[start:end] for word in words)
    ]
    return edited(example, edits)


def with_other_layout(example: Example, random: Random) -> Example:
    """The white space that PDF converters add and lose."""
    text, style = example.text, random.random()
    if style < 0.35:
        edits = [(at, at, " ") for at in (match.start() for match in _DIGIT_EDGE.finditer(text))]
    elif style < 0.7:
        line = random.randint(30, 120)
        places = range(random.randint(10, line), len(text) - 1, line)
        edits = [
            (at, at, "\n") for at in places if re.fullmatch(r"[^\s\d]{2}", text[at - 1 : at + 1])
        ]
    else:
        edits = [(*gap.span(), "") for gap in _SOFT_GAP.finditer(text) if random.random() < 0.7]
    return edited(example, edits)


def with_other_columns(example: Example, random: Random) -> Example:
    """Leaves out a column or two of a regular table, and swaps two, so that a model cannot learn
    columns by their order. The first column stays, and so does every count of shares."""
    table = _TABLE.search(example.text)
    if not table:
        return example
    lines = list(_LINE.finditer(example.text, *table.span()))
    rows = [[cell.span() for cell in _CELL.finditer(example.text, *line.span())] for line in lines]
    # Under a cell that spans rows, a row lacks its first cell: so columns count from the right.
    columns = list(range(1 - len(rows[0]), 0))
    if len(columns) < 3 or any(not 0 <= len(rows[0]) - len(row) <= 1 for row in rows):
        return example
    headers = [example.text[slice(*cell)] for cell in rows[0]]
    spare = [column for column in columns if not _COUNT_HEADER.search(headers[column])]
    dropped = random.sample(spare, min(random.randint(0, 2), len(spare), len(columns) - 2))
    order = [column for column in columns if column not in dropped]
    order.insert(random.randint(0, len(order) - 1), order.pop(random.randrange(len(order))))

    text = example.text[: table.start()]
    shifts: dict[int, int] = {}
    for row in rows:
        for start, end in [*row[: -len(columns)], *(row[column] for column in order)]:
            shifts |= dict.fromkeys(range(start, end), len(text) - start)
            text += example.text[start:end] + "\t"
        text = text[:-1] + "\n"
    text = text[:-1]

    def moved(spans: tuple[Span, ...]) -> tuple[Span, ...]:
        outside = (
            (span, 0 if span[0] < table.start() else len(text) - table.end())
            for span in spans
            if not table.start() <= span[0] < table.end()
        )
        inside = ((span, shifts[span[0]]) for span in spans if span[0] in shifts)
        return tuple((start + by, end + by) for (start, end), by in [*outside, *inside])

    facts = []
    for fact in example.facts:
        labels = (Label(each.role, moved(each.spans), moved(each.echoes)) for each in fact.labels)
        facts.append(fact._replace(labels=tuple(label for label in labels if label.spans)))
    return replace(example, text=text + example.text[table.end() :], facts=tuple(facts))


class Renamer:
    """Gives the parties other names, so that a model learns contexts and not companies."""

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
        return _if_labels_agree(example, edited(example, edits))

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


def _if_labels_agree(before: Example, after: Example) -> Example:
    """`after`, unless the mentions of one value no longer read alike."""
    for fact in after.facts:
        for label in fact.labels:
            if len({"".join(after.text[start:end].split()) for start, end in label.spans}) > 1:
                return before
    return after
