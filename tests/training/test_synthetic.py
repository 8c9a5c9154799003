from itertools import islice
from random import Random
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finevents.catalogue import Catalogue
from finevents.messages import Status
from finevents_training.synthetic import Names, TemplateError, generate
from finevents_training.synthetic.layout import Layout
from finevents_training.synthetic.library import FOLDERS, build, load
from finevents_training.synthetic.render import render
from finevents_training.synthetic.syntax import parse

NAMES = Names(["青禾科技", "远帆股份"], ["青禾科技股份有限公司", "远帆股份有限公司"])
TYPES = Catalogue.default().types


def render_source(source, *, flat_tables=False):
    library = build(list(parse(source, "sample.txt")))
    template = library.templates.blocks[0]
    return render(template, library.fragments, Random(0), Names(), Layout(flat_tables))


def assert_well_labelled(document):
    text = document["text"]
    assert text.strip()
    for event in document["events"]:
        assert event["arguments"], text
        assert set(event["arguments"]) <= set(TYPES[event["type"]].roles), text
        spans = [span for spans in event["arguments"].values() for span in spans]
        for span in spans + ([event["trigger"]] if "trigger" in event else []):
            assert text[span["start"] : span["end"]] == span["text"] != ""


@pytest.mark.parametrize("genre", FOLDERS)
def test_every_template_renders_with_labels_from_the_catalogue(genre):
    library, rng = load(genre), Random(0)
    for template in library.templates.blocks:
        for _ in range(10):
            assert_well_labelled(render(template, library.fragments, rng, NAMES, Layout.draw(rng)))


def test_flashes_cover_every_type_and_status_and_some_are_quiet():
    documents = list(islice(generate(0, NAMES, "flash"), 2000))
    events = [event for document in documents for event in document["events"]]
    assert {event["type"] for event in events} == set(TYPES)
    assert {event["status"] for event in events} == set(get_args(Status))
    assert 0.1 < sum(not document["events"] for document in documents) / len(documents) < 0.3


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(min_value=0))
def test_a_seed_fixes_the_documents(seed):
    first, again, other = (
        list(islice(generate(n, NAMES, "announcement"), 10)) for n in (seed, seed, seed + 1)
    )
    assert first == again
    assert [document["text"] for document in first] != [document["text"] for document in other]
    for document in first:
        assert_well_labelled(document)


def test_rows_open_their_own_events_and_share_the_company():
    document = render_source(
        "===\n{listed1>*share_pledge.company}"
        "<<2 share_pledge:ended <tr><td>{row}</td><td>{org+>.pledgor}</td></tr>>>",
        flat_tables=True,
    )
    first, second = (event["arguments"] for event in document["events"])
    assert first["company"] == second["company"]
    company, one, two = (
        s[0]["text"] for s in (first["company"], first["pledgor"], second["pledgor"])
    )
    assert one != two
    assert document["text"] == f"{company}1 {one} \n2 {two} \n"


def test_a_silent_label_marks_the_first_mention_or_nothing():
    document = render_source(
        "===\n据{listed1}称，{listed1}@fire\n"
        "--- fire accident:occurred\n起火{~listed1>.company}{~day1>.announced_on}"
    )
    [event] = document["events"]
    assert list(event["arguments"]) == ["company"]
    assert [span["start"] for span in event["arguments"]["company"]] == [1]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("===\n好\n# note\n[甲|乙", "sample.txt:4: expected ']'"),
        ("===\n{planet1}", "sample.txt:2: unknown kind 'planet'"),
        ("===\n{person1.code}", "sample.txt:2: person has no form 'code'"),
        ("===\n@nowhere", "sample.txt:2: unknown fragment 'nowhere'"),
        ("=== lawsuit:maybe\n甲", "sample.txt:1: expected type:status"),
        (
            "=== lawsuit:ended\n{org>2.plaintiff}",
            "sample.txt:2: plaintiff is labelled for a missing",
        ),
        ("甲\n===\n乙", "sample.txt:1: text before"),
    ],
)
def test_a_faulty_template_is_reported_with_its_line(source, message):
    with pytest.raises(TemplateError, match=message):
        render_source(source)
