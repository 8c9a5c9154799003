"""Random numbers and dates in the spellings that Chinese financial texts use."""

import datetime as dt
import math
from random import Random

_DIGITS = "〇一二三四五六七八九"
_CAPITALS = "壹贰叁肆伍陆柒捌玖"
_CURRENCIES = ["美元"] * 7 + ["港元"] * 4 + ["欧元", "欧元", "港币", "英镑", "日元", "澳元", "加元"]
_RELATIVE_DAYS = ["昨日", "今日", "今天", "昨天", "周一", "周三", "上周五"]


def _log_uniform(rng: Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _digits(rng: Random, value: float, decimals: int, commas: float = 0.3) -> str:
    text = f"{value:,.{decimals}f}" if rng.random() < commas else f"{value:.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals and rng.random() < 0.7 else text


def _spell(rng: Random, value: float, decimals: int) -> str:
    """A large number, in full or in 万 or 亿."""
    style = rng.random()
    if style < 0.22:
        return _digits(rng, value, decimals, commas=0.7)
    if value >= 1e8 and style < 0.87:
        return _digits(rng, value / 1e8, rng.choice((1, 2, 2, 2, 3))) + "亿"
    return _digits(rng, value / 1e4, rng.choice((0, 2, 2, 2, 4))) + "万"


def _headline(value: float) -> str:
    return f"{round(value / 1e8, 2):g}亿" if value >= 1e8 else f"{value / 1e4:.0f}万"


def _quantity(rng: Random, value: float, unit: str, decimals: int) -> dict[str, str]:
    if rng.random() < 0.35:
        value = float(f"{value:.2g}")
    return {
        "": _spell(rng, value, decimals) + unit,
        "again": _spell(rng, value, decimals) + unit,
        "bare": _digits(rng, value, decimals, commas=0.8),
        "short": _headline(value) + rng.choice((unit, unit, "" if unit == "元" else unit)),
        "wan": _digits(rng, value / 1e4, 2, commas=0.6),
    }


def shares(rng: Random, series: Random, rank: int) -> dict[str, str]:
    value = _log_uniform(series, 5e4, 1.5e8) * max(rank, 1) ** series.uniform(1, 1.8)
    return _quantity(rng, value, "股", 0)


def money(rng: Random) -> dict[str, str]:
    return _quantity(rng, _log_uniform(rng, 8e5, 9e9), "元", 2)


def _round(value: float) -> str:
    value = float(f"{value:.2g}")
    return f"{value / 1e8:g}亿" if value >= 1e8 else f"{value / 1e4:g}万"


def round_money(rng: Random) -> str:
    return _round(_log_uniform(rng, 3e6, 1.2e10)) + "元"


def _range(rng: Random, low: float, unit: str) -> str:
    first, last = _round(low), _round(low * rng.choice((1.5, 2, 2, 3)))
    if first[-1] == last[-1] and rng.random() < 0.3:
        first = first[:-1]
    elif rng.random() < 0.6:
        first += unit
    return first + rng.choice("--至至到~—") + last + unit


def money_range(rng: Random) -> str:
    return _range(rng, _log_uniform(rng, 5e6, 2e9), "元")


def shares_range(rng: Random) -> str:
    return _range(rng, _log_uniform(rng, 2e5, 6e7), "股")


def foreign_money(rng: Random) -> str:
    value = _log_uniform(rng, 2e6, 4e10)
    return (_round(value) if rng.random() < 0.6 else _spell(rng, value, 0)) + rng.choice(
        _CURRENCIES
    )


def capital_money(rng: Random) -> str:
    units = rng.choice((("亿", "仟万"), ("仟", "佰万"), ("仟", "佰", "拾万"), ("亿",), ("佰万",)))
    return "".join(rng.choice(_CAPITALS) + unit for unit in units) + rng.choice(("元", "元整"))


def price(rng: Random, series: Random, rank: int) -> dict[str, str]:
    bare = _digits(rng, _log_uniform(series, 2, 260) * series.uniform(0.85, 0.99) ** rank, 2)
    return {
        "": bare + rng.choice(("元/股", "元/股", "元")),
        "again": bare + "元/股",
        "yuan": bare + "元",
        "bare": bare,
    }


def percent(rng: Random, low: float, high: float) -> dict[str, str]:
    value = _log_uniform(rng, low, high)
    decimals = rng.choice((0, 0, 1, 2, 2, 2, 2, 4)) if value > 1 else rng.choice((2, 2, 3, 4))
    bare = _digits(rng, value, decimals)
    if high == 100 and rng.random() < 0.3:
        bare = rng.choice(("100", "100", "100", "51", "49"))
    sign = "％" if rng.random() < 0.08 else "%"
    return {"": bare + sign, "again": f"{float(bare):.2f}{sign}", "bare": bare}


def integer(rng: Random, low: int, high: int, unit: str = "") -> dict[str, str]:
    bare = str(rng.randint(low, high))
    return {"": bare + unit, "again": bare + unit, "bare": bare}


def year(rng: Random) -> int:
    return rng.randint(2012, 2030)


def _date_parts(series: Random, rank: int) -> tuple[int, int, int]:
    days = series.randrange(6500) + rank * round(_log_uniform(series, 1, 90))
    date = dt.date(2012, 1, 1) + dt.timedelta(days)
    return date.year, date.month, date.day


def full_date(rng: Random, series: Random, rank: int) -> dict[str, str]:
    y, m, d = _date_parts(series, rank)
    words = f"{y}年{m}月{d}日"
    bare = series.choice((f"{y}-{m:02}-{d:02}", f"{y}/{m}/{d}", f"{y}.{m}.{d}", f"{y}-{m}-{d}"))
    spellings = [words] * 17 + [f"{y}年{m:02}月{d:02}日", bare]
    return {"": series.choice(spellings), "again": rng.choice(spellings), "bare": bare}


def month_day(rng: Random, series: Random, rank: int) -> dict[str, str]:
    _, m, d = _date_parts(series, rank)
    return {"": f"{m}月{d}日"}


def day(rng: Random, series: Random, rank: int) -> dict[str, str]:
    _, m, d = _date_parts(series, rank)
    spellings = (f"{m}月{d}日", f"{d}日", rng.choice(_RELATIVE_DAYS))
    return {"": rng.choices(spellings, (58, 10, 32))[0]}


def _chinese_number(number: int) -> str:
    tens, ones = divmod(number, 10)
    return ("", "十", "二十", "三十")[tens] + (_DIGITS[ones] if ones else "")


def chinese_date(rng: Random, series: Random, rank: int) -> dict[str, str]:
    """The date of a signature, which follows the numbered dates above it."""
    y, m, d = _date_parts(series, rank + 9)
    digits = "".join(_DIGITS[int(digit)] for digit in str(y))
    zero = rng.choice("〇〇〇○零")
    return {"": f"{digits.replace('〇', zero)}年{_chinese_number(m)}月{_chinese_number(d)}日"}
