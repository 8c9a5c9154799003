"""Changes to an example that leave its labels true."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from random import Random

from finevents.catalogue import Catalogue
from finevents.text.windows import sentences
from finevents_training.corpus.examples import Example, Fact, Label, Span

Edit = tuple[int, int, str]
_QUANTITY = re.compile(r"(?<![\d.,])(?!(?:19|20)\d\d)\d[\d,.]{2,}+(?![-/年月日])")
_YEAR = re.compile(r"20[012]\d(?= ?年|[-/.]\d\d?[-/.]\d|-\d{3})")
_DIGIT_EDGE = re.compile(r"(?<=\d)(?=[\u4e00-\u9fff])|(?<=[\u4e00-\u9fff])(?=\d)")
_SOFT_GAP = re.compile(r"(?<!\d)\s|\s(?!\d)")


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
    return if_labels_agree(example, replace(example, text=text))


def in_another_year(example: Example, random: Random) -> Example:
    shift = random.randint(-4, 12)
    text = _YEAR.sub(lambda match: str(int(match.group()) + shift), example.text)
    return if_labels_agree(example, replace(example, text=text))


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


def if_labels_agree(before: Example, after: Example) -> Example:
    """`after`, unless the mentions of one value no longer read alike."""
    for fact in after.facts:
        for label in fact.labels:
            if len({"".join(after.text[start:end].split()) for start, end in label.spans}) > 1:
                return before
    return after
