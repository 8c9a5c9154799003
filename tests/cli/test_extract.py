import csv
import io
import json

from finevents import Event
from finevents.cli.event_output import EventPrinter, Format
from finevents.cli.main import run
from finevents.resources import SAMPLE_NEWS
from tests.support.commands import break_extraction_of
from tests.support.stored import item, pledge

LINES = SAMPLE_NEWS.read_text(encoding="utf-8").splitlines()


def printed(text):
    return [Event.model_validate_json(line) for line in text.splitlines()]


def test_the_command_gives_what_python_gives(extractor, capsys):
    assert run(["extract", str(SAMPLE_NEWS)]) == 0
    out, err = capsys.readouterr()
    expected = list(extractor.extract_many(map(json.loads, LINES)))
    assert expected and printed(out) == expected and err == ""


def test_a_bad_item_is_named_and_the_rest_go_on(tmp_path, capsys):
    (tmp_path / "a.jsonl").write_text(f'{{"id": 9}}\n{LINES[0]}', encoding="utf-8")
    assert run(["extract", str(tmp_path / "a.jsonl")]) == 1
    out, err = capsys.readouterr()
    assert {event.news_id for event in printed(out)} == {"n01"}
    assert err == f"finevents: {tmp_path}/a.jsonl:1: item '9': an item needs a title or a text\n"


def test_an_item_that_breaks_extraction_costs_no_other(monkeypatch, capsys):
    run(["extract", str(SAMPLE_NEWS)])
    others = [event for event in printed(capsys.readouterr().out) if event.news_id != "n03"]
    break_extraction_of("n03", monkeypatch)
    assert run(["extract", str(SAMPLE_NEWS)]) == 1
    out, err = capsys.readouterr()
    assert printed(out) == others and "item 'n03': extraction failed: IndexError" in err


def test_text_stays_text_in_every_format(capsys):
    odd = item("=1+1", pledge("[red]甲\x1b[2J\x9b\u202e\u2028:smile:"))
    shown = {}
    for format in Format:
        EventPrinter(format).write(odd.events, odd.news)
        shown[format] = capsys.readouterr().out
        assert not set("\x1b\x9b\u202e\u2028") & set(shown[format])
    assert printed(shown[Format.jsonl]) == odd.events
    assert "[red]甲" in shown[Format.table] and ":smile:" in shown[Format.table]
    assert shown[Format.csv].startswith("\ufeffposition,")
    (row,) = csv.DictReader(io.StringIO(shown[Format.csv]))
    assert row["news_id"] == "'=1+1" and "shares=3000000 shares" in row["arguments"]
