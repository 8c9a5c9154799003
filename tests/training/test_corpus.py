from itertools import islice
from random import Random

import pytest

from finevents_training.corpus import augment
from finevents_training.corpus.examples import example_of
from finevents_training.data.labelled import LabelledDocument, Scope
from finevents_training.synthetic import Names, generate
from tests.support.training import CATALOGUE, labelled

COMPLETE = Scope.of([], CATALOGUE)


@pytest.fixture(scope="module")
def examples():
    documents = map(LabelledDocument.model_validate, islice(generate(0, Names()), 150))
    return [example_of(document, COMPLETE, CATALOGUE) for document in documents]


def values(example):
    """Each label's words at each of its places."""
    return [
        {"".join(example.text[start:end].split()) for start, end in label.spans}
        for fact in example.facts
        for label in fact.labels
    ]


def test_layout_and_lost_sentences_leave_every_label_on_its_words(examples):
    random = Random(0)
    changed = 0
    for example in examples:
        shorter = augment.with_fewer_sentences(example, CATALOGUE, random)
        varied = augment.with_other_layout(shorter, random)
        assert values(varied) == values(example)
        changed += varied.text != example.text
    assert changed > 50


def test_joined_examples_keep_their_labels(examples):
    assert values(augment.joined(examples, "\n")) == [v for e in examples for v in values(e)]


def test_a_value_that_changes_does_so_at_all_its_places(examples):
    random, rename = Random(0), augment.Renamer(examples, [], CATALOGUE)
    changed = 0
    for example in examples:
        varied = augment.in_another_year(rename(example, random), random)
        varied = augment.with_other_numbers(varied, random)
        assert [len(words) for words in values(varied)] == [1] * len(values(example))
        changed += values(varied) != values(example)
    assert changed > 50


def test_an_unlabelled_type_is_absent_only_where_nothing_hints_at_it():
    document = labelled("林澈减持300万股后被起诉。", "stake_decrease", holder="林澈")
    known = example_of(document, Scope.of([document], CATALOGUE), CATALOGUE).known_types
    assert CATALOGUE.types.keys() - known == {"lawsuit"}


def test_a_cell_keeps_its_label_when_columns_move(examples):
    random, changed = Random(0), 0
    for example in examples:
        varied = augment.with_other_columns(example, random)
        assert all(words in values(example) for words in values(varied))
        assert len(varied.facts) == len(example.facts)
        changed += varied.text != example.text
    assert changed > 2
