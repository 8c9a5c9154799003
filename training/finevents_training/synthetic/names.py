"""Names of companies, people and public bodies: composed ones, mixed with any the caller gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from finevents_training.synthetic import words

_GIVEN_SHARE = 0.65


@dataclass(frozen=True)
class Names:
    """Real names to mix in. `short` and `full` are parallel lists of listed companies."""

    short: Sequence[str] = ()
    full: Sequence[str] = ()

    def __post_init__(self) -> None:
        if len(self.short) != len(self.full):
            raise ValueError(f"{len(self.short)} short names but {len(self.full)} full names")


def _forms(short: str, full: str) -> dict[str, str]:
    return {"": short, "short": short, "full": full, "alias": f"（以下简称“{short}”）"}


def _brand(rng: Random, names: Names) -> str:
    if names.short and rng.random() < 0.4:
        stem = rng.choice(names.short)[:2]
        if not any(character.isascii() for character in stem):
            return stem
    return "".join(rng.sample(words.BRAND_CHARACTERS, 3 if rng.random() < 0.12 else 2))


def _registered(rng: Random, brand: str, trade: str, suffix: str) -> str:
    city, style = rng.choice(words.CITIES), rng.random()
    if style < 0.1:
        left, right = rng.choice(("（）", "（）", "()"))
        return f"{brand}{trade}{left}{city}{right}{suffix}"
    region = rng.choice((city, city, city + "市", rng.choice(words.PROVINCES), ""))
    return region + brand + trade + suffix


def listed(rng: Random, names: Names) -> dict[str, str]:
    if names.short and rng.random() < _GIVEN_SHARE:
        index = rng.randrange(len(names.short))
        short, full = names.short[index], names.full[index]
    else:
        brand, trade = _brand(rng, names), rng.choice(words.TRADES)
        full = _registered(rng, brand, trade, rng.choice(("", "", "集团")) + "股份有限公司")
        shapes = [brand + trade, brand + "股份", brand, "ST" + brand, "*ST" + brand]
        shapes += [brand + "集团", rng.choice(words.PROVINCES) + trade, brand + trade + "-W"]
        short = rng.choices(shapes, (60, 12, 8, 4, 6, 5, 4, 1))[0]
    code = rng.choice(("000", "002", "300", "301", "600", "601", "603", "688"))
    return _forms(short, full) | {"code": f"{code}{rng.randrange(1000):03}"}


def firm(rng: Random, names: Names) -> dict[str, str]:
    """An unlisted operating company."""
    brand, trade = _brand(rng, names), rng.choice(words.TRADES)
    short = rng.choices(
        (brand + trade, rng.choice(words.CITIES) + brand, brand + "公司"), (7, 3, 1)
    )
    second = rng.choice(("", "", "", "发展", "实业", "技术", "工程", "设备", "制造", "开发"))
    suffix = rng.choices(("有限公司", "有限责任公司", "股份有限公司", "集团有限公司"), (7, 1, 1, 1))
    return _forms(short[0], _registered(rng, brand, trade + second, suffix[0]))


def fund(rng: Random, names: Names) -> dict[str, str]:
    brand = _brand(rng, names)
    partnership = rng.choice(("（有限合伙）", "（有限合伙）", "(有限合伙)", ""))
    full = _registered(rng, brand, "", rng.choice(words.PARTNERSHIPS) + partnership)
    return _forms(brand + rng.choice(words.FUND_ENDINGS), full)


def holder(rng: Random, names: Names) -> dict[str, str]:
    style = rng.random()
    if style < 0.25:
        return firm(rng, names)
    if style < 0.5:
        return fund(rng, names)
    brand = _brand(rng, names)
    if style < 0.56:
        manager = _brand(rng, names) + rng.choice(("信托", "基金", "资管", "资产"))
        plan = f"{brand}{rng.randint(1, 30)}号{rng.choice(words.PLANS)}"
        return _forms(manager, manager + rng.choice(("-", "·", "－", "")) + plan)
    if style < 0.6:
        return foreign(rng, names)
    ending, long_ending = rng.choice(words.HOLDING_ENDINGS)
    return _forms(brand + ending, _registered(rng, brand, long_ending, "有限公司"))


def _latin(rng: Random) -> str:
    return "".join(rng.sample(words.LATIN_SYLLABLES, rng.choice((2, 2, 3)))).capitalize()


def _transliterated(rng: Random) -> str:
    return "".join(rng.sample(words.SOUND_CHARACTERS, rng.choice((2, 3, 3, 4))))


def foreign(rng: Random, names: Names) -> dict[str, str]:
    style = rng.random()
    if style < 0.5:
        short = rng.choice((_latin(rng), _latin(rng), _latin(rng)[:3].upper()))
        short += rng.choice(("", "", "", " " + rng.choice(words.LATIN_TRADES)))
        return _forms(short, short + rng.choice(words.LATIN_SUFFIXES))
    short = _transliterated(rng) + rng.choice(("", "", rng.choice(words.TRADES)))
    return _forms(short, short + rng.choice(("公司", "集团", "控股有限公司")))


def startup(rng: Random, names: Names) -> dict[str, str]:
    if rng.random() < 0.15:
        return foreign(rng, names)
    brand = "".join(rng.sample(words.STARTUP_CHARACTERS, 2))
    return _forms(
        brand + rng.choice(words.STARTUP_ENDINGS), _registered(rng, brand, "科技", "有限公司")
    )


def bank(rng: Random, names: Names) -> dict[str, str]:
    city = rng.choice(words.CITIES)
    stem = rng.choice((_brand(rng, names), rng.choice(words.BANKS), rng.choice(words.CITIES)))
    branch = city + rng.choice(("分行", "分行", "市分行", _brand(rng, names) + "支行"))
    short = f"{stem}银行" + rng.choice(("", branch))
    return _forms(short, f"{stem}银行股份有限公司" + rng.choice(("", branch, branch)))


def broker(rng: Random, names: Names) -> dict[str, str]:
    short = _brand(rng, names) + "证券"
    endings = ("股份有限公司", "有限责任公司", "资产管理有限公司")
    return _forms(short, short + rng.choices(endings, (6, 1, 1))[0])


def person(rng: Random, names: Names) -> dict[str, str]:
    surname = rng.choice(words.SURNAMES if rng.random() < 0.98 else ("欧阳", "司马", "上官"))
    return {"": surname + "".join(rng.sample(words.GIVEN_CHARACTERS, rng.choice((1, 2, 2))))}


def owner(rng: Random, names: Names) -> dict[str, str]:
    """A holder of either sort. A person's `alias` is the courtesy title that follows the name."""
    if rng.random() < 0.55:
        return holder(rng, names)
    name = person(rng, names)[""]
    return _forms(name, name) | {"alias": rng.choice(("先生", "先生", "女士", ""))}


def westerner(rng: Random) -> str:
    if rng.random() < 0.3:
        return f"{_latin(rng)} {_latin(rng)}"
    return f"{_transliterated(rng)}·{_transliterated(rng)}"


def _fill(rng: Random, patterns: list[str]) -> str:
    return rng.choice(patterns).format(
        city=rng.choice(words.CITIES),
        province=rng.choice(words.PROVINCES),
        district=rng.choice(words.DISTRICTS),
        works=rng.choice(words.WORKS),
        n=rng.randint(1, 12),
    )


def court(rng: Random) -> str:
    return _fill(rng, words.COURTS)


def agency(rng: Random) -> str:
    return _fill(rng, words.AGENCIES)


def project(rng: Random) -> str:
    return _fill(rng, words.PROJECTS)
