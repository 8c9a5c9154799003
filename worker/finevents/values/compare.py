"""Whether two names, or two values, can be the same thing."""

import re
from decimal import Decimal

from finevents.catalogue import Kind
from finevents.messages import Argument
from finevents.text.folding import fold

_LEGAL_FORM = re.compile(
    r"(?:股份)?有限(?:责任)?公司$|股份公司$|(?:合伙企业)?\((?:有限|普通)合伙\)$"
)
_NUMERAL = re.compile(r"[0-9][0-9,.]*")
_ROUNDING = Decimal("0.05")  # 1亿 could be 1.4亿 rounded, but two such deals are likelier
_ROUGHLY = Decimal("0.34")


def name_key(name: str) -> str:
    """The same for every spelling of a name: width, script, case and spaces aside."""
    return "".join(fold(name).split()).upper()


def same_name(first: str, second: str) -> bool:
    """Equal, or one is short for the other, as 远岫集团 is for 远岫投资控股集团有限公司."""
    if first == second:
        return True
    short, long = sorted((name_key(first), name_key(second)), key=len)
    stem = _LEGAL_FORM.sub("", short)
    if stem != short or short == long:
        return stem == _LEGAL_FORM.sub("", long)
    # Two people's names can differ by one character at the end.
    if len(short) < 2 or len(long) < max(len(short) + 2, 5) or short[:2] not in long:
        return False
    rest = iter(long[long.index(short[:2]) :])
    return all(character in rest for character in short)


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
    return a == b or _stands_for(first, a, b) or _stands_for(second, b, a)


def _stands_for(argument: Argument, stated: Decimal, exact: Decimal) -> bool:
    """Whether `stated` is a way to say `exact`: rounded, cut short, or with 约 or 逾."""
    gap = abs(exact - stated)
    if gap > abs(stated) * _ROUGHLY:
        return False
    if argument.bound == "approx" or (argument.bound == "min" and exact > stated):
        return gap < Decimal(10) ** int(stated.normalize().as_tuple().exponent)
    place = Decimal(10) ** (stated.adjusted() + 1 - significant_digits(argument))
    return gap < place and gap <= abs(stated) * _ROUNDING and (exact > stated or gap * 2 <= place)
