"""The cookbook's queries and the messages' schemas are true."""

import json
import re
import uuid
from datetime import datetime

import pytest
from jsonschema import Draft202012Validator

from finevents.errors import BadInputError, SetupError
from finevents.intake import read_item
from finevents.messages import Event
from finevents.store import Store, schema
from finevents.store.queries import Filter, Queries
from tests.support.schemas import FOLDER, SCHEMAS
from tests.support.services import execute
from tests.support.stored import item, pledge

DOCS = FOLDER.parent
RECIPES = dict(
    re.findall(
        r"^#+ ([^\n]+)\n(?:(?!^#).)*?^```sql\n(.*?)^```",
        (DOCS / "sql.md").read_text(encoding="utf-8"),
        re.MULTILINE | re.DOTALL,
    )
)
ROLE = RECIPES.pop("A read-only role for desks")
# A column of each recipe's answer, by its number.
ANSWERS = {
    "A symbol's latest events": (1, ["share_pledge"]),
    "One party, by any part of its name": (1, ["share_pledge"] * 2),
    "A day's large pledges, each fact once": (2, [3_000_000]),
    "Totals that do not mix currencies, or limits with facts": (3, [20_000]),
    "Which source is first": (0, ["quick"]),
    "The words around a value": (0, ["杭州远岫投资有限公司，300万股，澄川科技，。"]),
    "A backtest without look-ahead": (2, ["late"]),
    "Reading the feed": (3, ["created", "updated"]),
    "From a snapshot to the topic": (0, [4] * 3),
    "A quiet market or a dead feed": (1, [7]),
    "Pruning old news": (0, [0]),
}


def validator(name):
    return Draft202012Validator(json.loads((FOLDER / f"{name}.schema.json").read_bytes()))


def test_every_recipe_gives_its_answer(store, sql):
    day = {"published_at": datetime.fromisoformat("2024-03-05T18:00+08:00")}
    first = pledge("杭州远岫投资有限公司", company="澄川科技", symbol="609901.SH")
    buyback = {"type": "share_repurchase", "company": "青禾实业"}
    store.write(
        [
            item("1", first, source="quick", **day),
            item("2", pledge(), source="slow", **day),
            item("3", buyback | {"amount": "1万元"}),
            item("3", buyback | {"amount": "2万元"}),
        ]
    )
    store.heartbeat("a", lag=7)
    assert RECIPES.keys() == ANSWERS.keys()
    for name, (column, expected) in ANSWERS.items():
        assert [row[column] for row in sql(RECIPES[name])] == expected, name


def test_the_desks_role_reads_everything_and_writes_nothing(url, store):
    store.write([item("1", pledge())])
    role = f"reader_{uuid.uuid4().hex}"
    execute(url, ROLE.replace("finevents_reader", role))
    with Store(f"{url}?options=-c%20role%3D{role}") as desk:
        schema.check(desk.database)
        assert len(Queries(desk.database).events(Filter(party="远岫"))) == 1
        assert desk.database.run("SELECT count(*) FROM finevents.events_as_of(now())") == [(1,)]
        for change in ("DELETE FROM finevents.events", RECIPES["Pruning old news"]):
            with pytest.raises(SetupError, match="permission denied"):
                desk.database.run(change)


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_schema_is_that_of_its_model(name):
    Draft202012Validator.check_schema(validator(name).schema)
    assert validator(name).schema == SCHEMAS[name](), "run python -m tests.support.schemas"


def test_published_and_documented_messages_fit_the_schemas(store):
    page = (DOCS / "messages.md").read_text(encoding="utf-8")
    news, event = map(json.loads, re.findall(r"```json\n(.*?)```", page, re.DOTALL))
    validator("news").validate(news)
    validator("event").validate(event)
    for [span] in Event.model_validate(event).arguments.values():
        assert news[span.field][span.start : span.end] == span.text
    [published] = store.write([item("1", pledge(symbol="609901.SH"))]).outgoing
    validator("event").validate(json.loads(published.value))


@pytest.mark.parametrize(
    ("news", "is_valid"),
    [
        ({"id": 17, "title": "标题", "other": 1}, True),
        ({"id": "a", "withdrawn": True}, True),
        ({"id": "a", "text": ""}, False),
        ({"id": "a", "withdrawn": False}, False),
        ({"text": "正文"}, False),
    ],
)
def test_the_news_schema_agrees_with_the_worker(news, is_valid):
    assert validator("news").is_valid(news) == is_valid
    if is_valid:
        assert read_item(news).id == str(news["id"])
    else:
        with pytest.raises(BadInputError):
            read_item(news)
