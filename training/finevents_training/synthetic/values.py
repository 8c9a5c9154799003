"""The kinds of value that a template's slots can ask for."""

from collections.abc import Callable, Mapping
from random import Random

from finevents_training.synthetic import figures, names, words
from finevents_training.synthetic.names import Names

# A maker returns a value's spellings by form name; "" is the default form.
Maker = Callable[[Random, Names], Mapping[str, str]]

# What stands before and after a flash's headline.
_HEADLINE_FRAMES = [
    {"": before, "end": after}
    for before, after in [("【", "】")] * 4 + [("", "\n")] * 7 + [("原标题：", "\u3000\u3000")]
]


def _figure(make: Callable[[Random], Mapping[str, str]]) -> Maker:
    return lambda rng, _: make(rng)


def _plain(make: Callable[[Random], str]) -> Maker:
    return lambda rng, _: {"": make(rng)}


def _word(choices: list[str]) -> Maker:
    return lambda rng, _: {"": rng.choice(choices)}


MAKERS: dict[str, Maker] = {
    "listed": names.listed,
    "org": names.holder,
    "owner": names.owner,
    "firm": names.firm,
    "fund": names.fund,
    "startup": names.startup,
    "foreign": names.foreign,
    "bank": names.bank,
    "broker": names.broker,
    "person": names.person,
    "westerner": _plain(names.westerner),
    "court": _plain(names.court),
    "agency": _plain(names.agency),
    "project": _plain(names.project),
    "place": _word(words.CITIES),
    "province": _word(words.PROVINCES),
    "industry": _word(words.INDUSTRIES),
    "position": _word(words.POSITIONS),
    "title": _word(words.TITLES),
    "round": _word(words.ROUNDS),
    "sharesrange": _plain(figures.shares_range),
    "money": _figure(figures.money),
    "roundmoney": _plain(figures.round_money),
    "moneyrange": _plain(figures.money_range),
    "fxmoney": _plain(figures.foreign_money),
    "capitalmoney": _plain(figures.capital_money),
    "percent": _figure(lambda rng: figures.percent(rng, 0.6, 60)),
    "smallpercent": _figure(lambda rng: figures.percent(rng, 0.05, 6)),
    "bigpercent": _figure(lambda rng: figures.percent(rng, 15, 100)),
    "year": _plain(lambda rng: str(figures.year(rng))),
    "number": _figure(lambda rng: figures.integer(rng, 2, 12)),
    "count": _figure(lambda rng: figures.integer(rng, 13, 999)),
    "age": _figure(lambda rng: figures.integer(rng, 38, 96, "岁")),
    "headline": lambda rng, _: rng.choice(_HEADLINE_FRAMES),
    "docno": _plain(lambda rng: f"{figures.year(rng)}-{rng.randint(1, 160):03}"),
}

# Values that keep an order within a document, by kind: the name of their series and their maker.
# Each call gets the series' generator in the same state, and the value's rank in the series.
ORDERED: dict[str, tuple[str, Callable[[Random, Random, int], Mapping[str, str]]]] = {
    "shares": ("shares", figures.shares),
    "price": ("prices", figures.price),
    "date": ("dates", figures.full_date),
    "day": ("dates", figures.day),
    "monthday": ("dates", figures.month_day),
    "cndate": ("dates", figures.chinese_date),
}

KINDS = {*MAKERS, *ORDERED, "row"}
