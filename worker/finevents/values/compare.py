"""Whether two names, or two values, can be the same thing."""

from decimal import Decimal
from functools import lru_cache

from finevents.catalogue import Kind
from finevents.messages import Argument
from finevents.text.folding import fold
from finevents.values.patterns import pattern
from finevents.values.places import PLACE

_LEGAL_FORM = pattern(r"(?:股份)?有限(?:责任)?公司$|股份公司$|(?:合伙企业)?\((?:有限|普通)合伙\)$")
_PLACES = pattern(rf"(?:(?:{PLACE})(?=..)){{0,2}}")
_NUMERAL = pattern(r"[0-9][0-9,.]*")
_ROUNDING = Decimal("0.05")  # 1亿 could be 1.4亿 rounded, but two such deals are likelier
_ROUGHLY = Decimal("0.34")


@lru_cache(4096)
def name_key(name: str) -> str:
    """The same for every spelling of a name: width, script, case and spaces aside."""
    return "".join(fold(name).split()).upper()


@lru_cache(4096)
def _parts(name: str) -> tuple[str, str, bool]:
    """A name's leading place, its core, and whether a legal form follows."""
    key = name_key(name)
    stem = _LEGAL_FORM.sub("", key) or key
    place = match[0] if (match := _PLACES.match(stem)) else ""
    return place.replace("省", "").replace("市", ""), stem[len(place) :], stem != key


def index_key(name: str) -> str:
    """For an index: two names that are the same have this in common."""
    return _parts(name)[1][:2]


def same_name(first: str, second: str) -> bool:
    """Equal, or one is short for the other, as 远岫投资 is for 杭州远岫投资管理有限公司."""
    short, long = sorted((_parts(first), _parts(second)), key=lambda p: (len(p[1]), p[2]))
    if short[0] and long[0] and short[0] not in long[0] and long[0] not in short[0]:
        return False
    if short[1] == long[1]:
        return short[0] == long[0] or len(short[1]) > 2  # 银行 is not 北京银行
    if short[2] or (short[0] and not long[0]) or len(short[1]) < 2:
        return False
    if short[1][-2:] in ("集团", "股份") and len(short[1]) > 3 and long[2]:
        return long[1].startswith(short[1][:-2]) and (short[1][-2:] != "集团" or "集团" in long[1])
    # Two people's names can differ by one character at the end.
    return long[1].startswith(short[1]) and (long[2] or len(long[1]) > 3)


def is_subsequence(short: str, long: str) -> bool:
    rest = iter(long)
    return all(character in rest for character in short)


def interval(argument: Argument) -> tuple[float, float] | None:
    """For an index: the intervals of two numbers that are not in conflict overlap."""
    if argument.value is None:
        return None
    low, high = float(argument.value), float(argument.value_max or argument.value)
    slack = max(_slack(argument, Decimal(v)) for v in (argument.value, argument.value_max) if v)
    return low - float(slack), high + float(slack)


def significant_digits(argument: Argument) -> int:
    """How many digits the text gives: three for 300万, one for 三百万."""
    written = _NUMERAL.search(fold(argument.text))
    digits = written[0] if written else (argument.value or "").rstrip("0")
    return max(len(digits.replace(",", "").replace(".", "").lstrip("-0")), 1)


def conflict(first: Argument, second: Argument, kind: Kind) -> bool:
    """Whether the two cannot both be true, rounding aside. A null value conflicts with none."""
    if first.value is None or second.value is None or kind == "text":
        return False
    if kind == "name":
        return not same_name(first.value, second.value)
    if kind == "date":
        return not (first.value.startswith(second.value) or second.value.startswith(first.value))
    if first.unit and second.unit and first.unit != second.unit:
        return True
    if first.value_max and second.value_max:
        return not (
            _close(first, first.value, second, second.value)
            and _close(first, first.value_max, second, second.value_max)
        )
    # A headline often gives one end of a range.
    return not any(
        _close(first, one, second, other)
        for one in filter(None, (first.value, first.value_max))
        for other in filter(None, (second.value, second.value_max))
    )


def _close(first: Argument, one: str, second: Argument, other: str) -> bool:
    a, b = Decimal(one), Decimal(other)
    return a == b or abs(a - b) < max(_slack(first, a), _slack(second, b))


def _slack(argument: Argument, stated: Decimal) -> Decimal:
    """Less than this lies between a stated figure and the exact one."""
    if argument.bound in ("approx", "min"):
        place = Decimal(10) ** int(stated.normalize().as_tuple().exponent)
        return min(place, abs(stated) * _ROUGHLY)
    place = Decimal(10) ** (stated.adjusted() + 1 - significant_digits(argument))
    return min(place, abs(stated) * _ROUNDING)
