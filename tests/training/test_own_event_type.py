"""The walk of docs/training.md: a new event type, from brat files to its SQL view."""

import json
import random
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from finevents import Extractor, News
from finevents.cli.main import run
from finevents.inference.bundle import Bundle
from finevents.store import Item, Store
from tests.support.services import execute
from tests.support.triton import WHEEL_INSTALLS, TritonServer

CATALOGUE = """
[types.dividend]
label = "现金分红"
parties = ["company"]
triggers = ["派发"]
roles.company = { kind = "name", label = "公司名称" }
roles.amount = { kind = "money", label = "分红金额" }
"""
FLASH = "澄川科技公告，拟派发现金红利8200万元。"
PLEDGE = "澄川科技公告，控股股东远岫投资将300万股质押给青禾银行。"
SMALL = ["--with", "hidden=48", "--with", "embedding_width=24", "--with", "batch_size=16"]


def command(*words):
    assert run([str(word) for word in words]) == 0


def write_annotations(folder):
    folder.mkdir()
    rng = random.Random(0)
    for number in range(120):
        company = "".join(rng.sample("澄川远岫青禾北辰沅汐栖梧", 2)) + rng.choice(["科技", "电子"])
        amount = f"{rng.randint(10, 9999)}万元"
        other = rng.choice([f"控股股东将{number}万股质押给银行", f"上半年营业收入{amount}"])
        text = f"{company}公告，{f'拟派发现金红利{amount}' if number % 2 else other}。"
        spans = [
            f"T{i}\t{kind} {text.find(word)} {text.find(word) + len(word)}\t{word}\n"
            for i, (kind, word) in enumerate(
                [("dividend", "派发"), ("name", company), ("money", amount)]
            )
        ]
        lines = [*spans, "E1\tdividend:T0 company:T1 amount:T2\n"] if number % 2 else []
        (folder / f"{number}.txt").write_text(text, encoding="utf-8")
        (folder / f"{number}.ann").write_text("".join(lines), encoding="utf-8")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dividends")
    (folder / "types.toml").write_text(CATALOGUE, encoding="utf-8")
    write_annotations(folder / "brat")
    own, labelled = ["--catalogue", folder / "types.toml"], folder / "dividends.jsonl"
    command("data", "import", "brat", folder / "brat", "--out", labelled, *own)
    command("data", "split", labelled, "--out", folder / "data", *own)
    paths = ["--data", folder / "data", "--out", folder / "bundle"]
    command(
        "train",
        "bilstm-crf",
        *paths,
        *own,
        *SMALL,
        "--with",
        "learning_rate=0.02",
        "--max-steps",
        200,
    )
    return folder


def test_the_new_type_is_extracted_and_the_old_ones_stay(folder):
    with Extractor(folder / "bundle") as extractor, Extractor() as default:
        (event,) = [event for event in extractor.extract(FLASH) if event.type == "dividend"]
        before, after = (each.extract(PLEDGE) for each in (default, extractor))
    assert event.arguments["company"][0].text == "澄川科技"
    assert (event.arguments["amount"][0].value, event.status) == ("82000000", "planned")
    assert [e.arguments for e in after] == [e.arguments for e in before] != []
    assert not (folder / "bundle.checkpoints").exists()


def test_it_gets_a_view_with_typed_columns(folder, database_url):
    command("migrate", "--database-url", database_url, "--models", folder / "bundle")
    news = News(id="1", text=FLASH)
    with Extractor(folder / "bundle") as extractor, Store(database_url) as store:
        store.write([Item(news, extractor.extract(news), datetime.now(UTC), None)])
    rows = execute(database_url, "SELECT company, amount FROM finevents.dividend_events")
    assert rows == [("澄川科技", Decimal(82_000_000))]


def test_it_is_scored_by_type_and_role(folder, capsys):
    test, report = folder / "data" / "dividends.test.jsonl", folder / "errors.html"
    command("evaluate", test, "--models", folder / "bundle", "--json", "--report", report)
    scores = json.loads(capsys.readouterr().out)
    assert scores["by_type"]["dividend"]["f1"] == scores["by_role"]["dividend.amount"]["f1"] == 1
    assert "dividend" in report.read_text(encoding="utf-8")


@pytest.mark.skipif(not WHEEL_INSTALLS, reason="the only other Triton is Docker's")
def test_a_second_recipe_builds_on_it_and_triton_serves_both(folder, capsys):
    paths = ["--data", folder / "data", "--base", folder / "bundle", "--out", folder / "both"]
    changes = ["--with", "embeddings=", "--with", "learning_rate=0.03", *SMALL]
    command("train", "piee-detector-cnn-att", *paths, *changes, "--max-steps", 30, "--folds", 2)
    assert "fold 2: dev score 1.0000" in capsys.readouterr().out
    assert Bundle.load(folder / "both").manifest.detector.types == ("dividend",)

    (folder / "news.txt").write_text(FLASH, encoding="utf-8")
    extract = ["extract", folder / "news.txt", "--models", folder / "both"]
    command(*extract)
    local = capsys.readouterr().out
    with TritonServer(folder / "both") as server:
        command(*extract, "--triton-url", server.url)
    assert capsys.readouterr().out == local
    assert '"dividend"' in local
