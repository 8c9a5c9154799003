import json
import zlib
from itertools import chain, islice
from random import Random

import pytest

from finevents import News
from finevents_training.corpus import augment, own_labels
from finevents_training.corpus.columns import with_other_columns
from finevents_training.corpus.examples import example_of
from finevents_training.corpus.renaming import Renamer
from finevents_training.data.labelled import LabelledDocument, Scope
from finevents_training.synthetic import Names, generate
from tests.support.training import CATALOGUE, labelled

COMPLETE = Scope.of([], CATALOGUE)


@pytest.fixture(scope="module")
def examples():
    counts = {"flash": 110, "announcement": 80}
    drawn = (islice(generate(0, Names(), genre), count) for genre, count in counts.items())
    documents = map(LabelledDocument.model_validate, chain(*drawn))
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
    random, rename = Random(0), Renamer(examples, [], CATALOGUE)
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
        varied = with_other_columns(example, random)
        assert all(words in values(example) for words in values(varied))
        assert len(varied.facts) == len(example.facts)
        changed += varied.text != example.text
    assert changed > 2


def test_bundled_labels_are_used_only_on_the_very_text_that_they_were_made_for(
    tmp_path, monkeypatch
):
    text = "远岫投资减持300万股。"
    event = {"type": "stake_decrease", "values": {"trigger": [[4, 6]], "holder": [[0, 4]]}}
    lines = ({"id": name, "crc32": zlib.crc32(text.encode()), "events": [event]} for name in "abc")
    (tmp_path / "sales.jsonl").write_text("\n".join(map(json.dumps, lines)))
    monkeypatch.setattr(own_labels, "LABELS", tmp_path)
    news = [News(id="a", text=text), News(id="b", text=f"快讯：{text}")]
    (found,) = own_labels.own_sets(news, CATALOGUE)
    assert (found.name, [document.id for document in found.train]) == ("own.sales", ["a"])
    assert dict(found.train[0].events[0].values()) == {"trigger": "减持", "holder": "远岫投资"}


def test_bundled_labels_name_only_roles_of_the_catalogue():
    files = [path.read_text().splitlines() for path in own_labels.LABELS.glob("*.jsonl")]
    events = [event for line in chain(*files) for event in json.loads(line)["events"]]
    assert events
    for event in events:
        assert event["values"].keys() <= {"trigger", *CATALOGUE.types[event["type"]].roles}
