"""Exact numbers from Arabic, Chinese and capital numerals, and mixtures such as 1亿2500万."""

from decimal import Decimal

from finevents.values.patterns import pattern

# Letters O and circles stand in for 〇 in dates typed on a Latin keyboard.
DIGITS = str.maketrans(
    "零〇○OoΟО一二两三四五六七八九壹贰叁肆伍陆柒捌玖", "00000001223456789123456789"
)
SCALES = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000}
SCALES |= {"万": 10**4, "亿": 10**8, "兆": 10**12}
MAX_LENGTH = 26  # what Decimal's default precision holds exactly

_PLAIN = pattern(r"(?:[0-9]+(?:,[0-9]{3})*)(?:\.[0-9]+)?")
_TERM = pattern(r"(0(?=[0-9]))?([0-9,.]*)([十拾百佰千仟万亿兆]|$)")
_RUN_OF_DIGITS = pattern("(?<![点零〇一二两三四五六七八九])[一二两三四五六七八九]{2}")


def plain_number(text: str) -> Decimal | None:
    """Arabic digits, with commas only where thousands are."""
    if len(text) > MAX_LENGTH or not _PLAIN.fullmatch(text):
        return None
    return Decimal(text.replace(",", ""))


def read_numeral(text: str) -> Decimal | None:
    """None for what is not one definite number: 三五亿, 1,5万, 百十."""
    if text.isascii():
        return plain_number(text)
    if len(text) > MAX_LENGTH or _RUN_OF_DIGITS.search(text):
        return None
    done = section = Decimal(0)  # the parts above the last 万 or 亿, and those since
    last = 0
    for zero, digits, mark in _TERM.findall(text.translate(DIGITS).replace("点", ".")):
        number = plain_number(digits) if digits else Decimal(0)
        if number is None:
            return None
        scale = SCALES.get(mark, 1)
        if len(digits) == 1 and last and not zero and not (mark and scale < 10**4):
            number *= last // 10 if not mark or last < 10**4 else 1  # 一万五 is 15,000
        if scale >= 10**4:
            part = section + number
            if scale > last >= 10**4 or done < scale:  # 万亿, 一万二千亿
                done = (done + part if digits or last else Decimal(1)) * scale
            else:
                done += part * scale
            section = Decimal(0)
        elif mark and 0 < last <= scale:
            return None
        else:
            section += (number if digits or not mark else 1) * scale
        last = scale
    return done + section


def write_decimal(number: Decimal) -> str:
    """No exponent and no trailing zeros after the point."""
    return f"{number.normalize():f}"
