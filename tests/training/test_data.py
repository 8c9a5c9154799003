import json
import random

import pytest

from finevents.catalogue import DEFAULT_CATALOGUE, Catalogue
from finevents.cli.main import run
from finevents.errors import BadInputError, SetupError
from finevents.text.document import Document
from finevents_training.data.catalogues import extended_catalogue
from finevents_training.data.labelled import LabelledSpan, Scope, read_documents, text_of
from finevents_training.data.occurrences import Occurrences
from finevents_training.data.splitting import split
from tests.support.training import CATALOGUE, labelled

TEXT = "远岫投资将300万股质押给青禾银行。"
PLEDGE = {"pledgor": ["远岫投资"], "shares": ["300万股"]}
SPANS = "T1\tshare_pledge 10 12\t质押\nT2\tname 0 4\t远岫投资\nT3\tshares 5 10\t300万股\n"


def write_lines(path, *values, encoding="utf-8"):
    path.write_text("".join(json.dumps(v, ensure_ascii=False) + "\n" for v in values), encoding)
    return path


def imported(tmp_path, *arguments):
    status = run(["data", "import", *map(str, arguments), "--out", str(tmp_path / "out.jsonl")])
    return status, read_documents(tmp_path / "out.jsonl", CATALOGUE)


def values(event):
    return {role: list(map(text_of, found)) for role, found in event.arguments.items()}


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("减持 3 00\n万股", "300万", ["3 00\n万"]),
        ("共1300股，其中300股，价300.5元，余2,300股", "300", ["300"]),
        ("澄川（集团）&amp;澄川(集團)", "澄川(集团)", ["澄川(集团)"] * 2),
        ("均价5.341300000.02%", "130000", ["130000"]),
        (TEXT, "北辰", []),
        ("<p>甲&nbsp;<b>乙</b>丙</p>", LabelledSpan(text="乙", start=13, end=14), ["乙"]),
    ],
)
def test_where_a_value_stands(text, value, expected):
    document = Document(text)
    assert [document.text[a:b] for a, b in Occurrences(document).of(value)] == expected


def test_bad_lines_are_named(tmp_path):
    def line(event_type="share_pledge", **arguments):
        return {"id": 1, "text": TEXT, "events": [{"type": event_type, "arguments": arguments}]}

    shifted = [{"text": "远岫投资", "start": 1, "end": 5}]
    lines = line(**PLEDGE), line("merger"), line(buyer=["甲"]), line(pledgor=shifted), {"id": "x"}
    with pytest.raises(BadInputError) as error:
        read_documents(write_lines(tmp_path / "a.jsonl", *lines, encoding="gbk"), CATALOGUE)
    for cause in (
        ":2: the catalogue has no type",
        ":3: share_pledge has no role",
        ":4: pledgor is not",
        ":5: text",
    ):
        assert f"a.jsonl{cause}" in str(error.value)
    assert "a.jsonl:1" not in str(error.value)


def test_a_fully_labelled_set_says_nothing_of_a_type_added_later():
    wider = Catalogue(types={**CATALOGUE.types, "dividend": CATALOGUE.types["contract"]})
    scope = Scope.of([labelled("今日无事。")], wider)
    assert scope.labels("lawsuit", "amount") and "dividend" not in scope.roles


def test_an_edited_catalogue_must_keep_what_the_models_know(tmp_path):
    text = DEFAULT_CATALOGUE.read_text(encoding="utf-8")
    (tmp_path / "own.toml").write_text(text.replace("roles.age", "roles.years"), encoding="utf-8")
    with pytest.raises(SetupError, match="need executive_death"):
        extended_catalogue(DEFAULT_CATALOGUE, tmp_path / "own.toml")


def test_a_misspelt_type_in_excludes_is_named(tmp_path):
    text = DEFAULT_CATALOGUE.read_text(encoding="utf-8")
    (tmp_path / "own.toml").write_text(text.replace('["lawsuit"]', '["suit"]'), encoding="utf-8")
    with pytest.raises(SetupError, match="excludes names suit"):
        extended_catalogue(DEFAULT_CATALOGUE, tmp_path / "own.toml")


CCKS = {
    "event_type": "股权质押",
    "event_id": "7",
    "质押方": "远岫投资",
    "质押金额": "300万股",
    "接收方": "",
}
FEWFC = [
    {"word": "质押", "span": [10, 12], "role": "trigger"},
    {"word": "远岫投资", "span": [0, 4], "role": "sub-org"},
    {"word": "300万股", "span": [5, 10], "role": "number"},
]
CHFINANN = [
    [0, "EquityPledge", {"Pledger": "远岫投资", "PledgedShares": "300万股", "EndDate": None}]
]


@pytest.mark.parametrize(
    ("format", "value"),
    [
        ("ccks2020", {"doc_id": "1", "content": TEXT, "events": [CCKS]}),
        ("fewfc", {"id": "1", "content": TEXT, "events": [{"type": "质押", "mentions": FEWFC}]}),
        ("chfinann", [["1", {"sentences": [TEXT], "recguid_eventname_eventdict_list": CHFINANN}]]),
    ],
)
def test_published_formats(format, value, tmp_path):
    status, (document,) = imported(tmp_path, format, write_lines(tmp_path / "in.json", value))
    assert (status, document.text, document.events[0].type) == (0, TEXT, "share_pledge")
    assert values(document.events[0]) == PLEDGE


def test_an_import_names_bad_annotations_and_goes_on(tmp_path, capsys):
    events = [{**CCKS, "event_type": "分红"}], [{**CCKS, "质押方": "北辰"}], [CCKS] * 5
    lines = ({"doc_id": i, "content": TEXT, "events": each} for i, each in enumerate(events))
    status, documents = imported(tmp_path, "ccks2020", write_lines(tmp_path / "in.txt", *lines))
    assert (status, [document.partial for document in documents]) == (1, [False, True])
    errors = capsys.readouterr().err
    assert "in.txt:1: ccks2020 has no event type" in errors
    assert "in.txt:2: ccks-1: pledgor '北辰' is not in the text" in errors


@pytest.mark.parametrize(("newline", "shift"), [("\n", 5), ("\r\n", 6), ("\r\n", 5)])
def test_brat_lines_become_documents(newline, shift, tmp_path):
    (tmp_path / "a.txt").write_text(f"今日无事\n{TEXT}\n", "utf-8", newline=newline)
    lines = [
        "A1\tstatus E1 planned",
        "E1\tshare_pledge:T1 pledgor2:T2 shares:T3",
        "#1\tNote T1\t注",
    ]
    for name, kind, start, end, word in map(str.split, SPANS.splitlines()):
        lines.append(f"{name}\t{kind} {int(start) + shift} {int(end) + shift}\t{word}")
    (tmp_path / "a.ann").write_text("\n".join(lines), "utf-8-sig", newline=newline)
    status, (quiet, document) = imported(tmp_path, "brat", tmp_path, "--by-line")
    (event,) = document.events
    assert (status, quiet.events, event.status, values(event)) == (0, [], "planned", PLEDGE)
    assert event.trigger == LabelledSpan(text="质押", start=10, end=12)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("T4\tname 13 16\t青禾银行", "'青禾银行' is not the text at 13 16"),
        ("E1\tshare_pledge:T1 pledgor:T9", "there is no span T9"),
        ("E1\tshare_pledge:T1 buyer:T2", "share_pledge has no role"),
        ("E1\tmerger:T1", "the catalogue has no type"),
        ("A1\tstatus E1 maybe", "a status is one of"),
        ("T4 name", "not a brat annotation"),
    ],
)
def test_a_bad_brat_line_is_named_and_its_file_left_out(line, cause, tmp_path, capsys):
    for name, annotations in (("bad", SPANS + line), ("good", "")):
        (tmp_path / f"{name}.txt").write_text(TEXT, "utf-8")
        (tmp_path / f"{name}.ann").write_text(annotations, "utf-8")
    status, documents = imported(tmp_path, "brat", tmp_path)
    assert (status, [document.id for document in documents]) == (1, ["good"])
    assert f"bad.ann:4: {cause}" in capsys.readouterr().err


def test_a_split_keeps_near_duplicates_together():
    rng = random.Random(0)
    texts = ["".join(chr(0x4E00 + rng.randrange(2000)) for _ in range(120)) for _ in range(50)]
    copies = [labelled(f"<p>快讯：{text[:60]}改{text[61:]}</p>") for text in texts]
    parts = split([*map(labelled, texts), *copies], [8, 1, 1], seed=3)
    assert [len(part) for part in parts] == [80, 10, 10]
    for part in parts:
        assert all(sum(text[:50] in doc.text for doc in part) in (0, 2) for text in texts)


@pytest.mark.parametrize("given", [True, False])
def test_collect_widens_keywords_and_writes_a_brat_project(given, tmp_path, capsys):
    rng = random.Random(0)
    texts = [f"法院受理，原告{rng.choice(['起诉', '控告'])}被告，索赔{n}元。" for n in range(150)]
    texts += [f"今日天气{rng.choice(['晴朗', '多云'])}，气温{n}度，适宜出行。" for n in range(150)]
    news = write_lines(tmp_path / "news.jsonl", *({"text": text} for text in texts))
    (tmp_path / "vectors.txt").write_text("起诉 1 0\n控告 1 0.1\n晴朗 0 1\n", "utf-8")
    arguments = ["data", "collect", news, "--out", tmp_path / "brat", "--type", "lawsuit"]
    arguments += ["--widen", 1, *(["--vectors", tmp_path / "vectors.txt"] if given else [])]
    assert run(list(map(str, arguments))) == 0
    assert run(list(map(str, arguments))) == 2  # never over someone's annotations
    _, documents = imported(tmp_path, "brat", tmp_path / "brat", "--by-line")
    assert {document.text for document in documents} == set(texts[:150])
    assert "lawsuit\tplaintiff*:name" in (tmp_path / "brat" / "annotation.conf").read_text("utf-8")
