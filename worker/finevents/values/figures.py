"""Find the figures in and around a span: a numeral with its currency, unit and bound words."""

import re
from decimal import Decimal
from typing import NamedTuple

from finevents.messages import Bound
from finevents.values.numerals import DIGITS, SCALES, plain_number, read_numeral
from finevents.values.patterns import pattern
from finevents.values.units import COUNTERS, CURRENCY, UNIT

_CONTEXT = 36
_SCALE = "十拾百佰千仟万亿兆"
_CHINESE = f"零〇一二两三四五六七八九壹贰叁肆伍陆柒捌玖{_SCALE}"
_ARABIC = r"[0-9]++(?:,[0-9]{3}(?![0-9]))*+(?:\.[0-9]++)?+"
_FIGURE = pattern(
    rf"""(?P<numeral>
        {_ARABIC}(?:[余多]?[{_SCALE}]++(?:零?{_ARABIC}(?=[{_SCALE}股元]))?)*+
      | [{_CHINESE}](?:[{_CHINESE}]|点(?=[{_CHINESE}])|[余多几](?=[{_SCALE}]))*+
    )(?P<over>[余多几])?
    (?:\(?(?P<unit>{UNIT}|周?岁|[{COUNTERS}])\)?)?
    (?:(?P<tenths>\w)角)?(?:零?(?P<cents>[^\W部])分(?![公之别期]))?整?
    (?:\(?(?P<currency>{CURRENCY})\)?)?(?:/股|每股)?(?:\(含[^()]{{0,8}}\))?""",
    re.VERBOSE,
)
_CURRENCY_BEFORE = pattern(rf"({CURRENCY})\)?:?[^\W0-9]{{0,3}}?\Z")
_LOOSE_SPACE = pattern(r"[ \n](?:(?![0-9])|(?<![0-9].))", re.DOTALL)
_SPACE_IN_NUMBER = pattern(
    r"\n|(?<![0-9.][0-9]{3})(?<!\.[0-9])(?<!\.[0-9]{2}) (?=[0-9]{3}\b)", re.ASCII
)
_BOUND_WORDS: dict[Bound, str] = {
    "max": "不[得会]?(?:超过?|高于|多于|大于)|未超过?|至多|最[多高]|上限|不[到足]|低于|少于",
    "min": "不[得会]?(?:低于|少于|小于)|至少|最[少低]|下限|超过?|逾|高于|多于|(?<![通经])过",
    "approx": "(?<![合签违要履续])约(?!定)|接?近|大概|几乎|估计",
}
_BOUND_BEFORE = pattern(
    "(?:" + "|".join(f"(?P<{bound}>{words})" for bound, words in _BOUND_WORDS.items()) + ")"
    rf"(?:\(含\)|[为是达合:]|可达|每股|{CURRENCY}|百分之"
    r"|[^\W0-9]{0,14}?(?:股本|股份|总数|总额)的?(?:比例)?为?)*+\Z"
)
_BOUNDS_AFTER: dict[str, Bound] = {"左右": "approx", "上下": "approx", "以上": "min", "之上": "min"}
_BOUNDS_AFTER |= {"以内": "max", "以下": "max", "为限": "max"}


class Figure(NamedTuple):
    """Offsets are into the excerpt. `scale` is the numeral's ending, as 千万 is in 3千万."""

    start: int
    end: int
    numeral: str
    number: Decimal | None
    scale: str
    unit: str
    currency: str
    bound: Bound | None


class Excerpt:
    """A span and its surroundings, without the white space that layout put inside figures."""

    def __init__(self, text: str, start: int, end: int, *, closed: bool) -> None:
        """`closed` leaves out what follows, which is another cell."""
        before = _squeeze(text[max(start - _CONTEXT, 0) : start + 1])[:-1]
        inside = _SPACE_IN_NUMBER.sub("", _squeeze(text[start:end]))
        after = "" if closed else _squeeze(text[end - 1 : end + _CONTEXT])[1:]
        # Digits that touch the span belong to the cells beside it.
        before += "\t" * (before[-1:].isdigit() and inside[0].isdigit())
        after = "\t" * (after[:1].isdigit() and inside[-1].isdigit()) + after
        self.text = before + inside + after
        self.start, self.end = len(before), len(before) + len(inside)

    def figures(self, start: int, end: int) -> list[Figure]:
        """The figures that begin in `text[start:end]`."""
        found = []
        while (match := _FIGURE.search(self.text, start)) and match.start() < end:
            found.append(self._read(match))
            start = match.end()
        return found

    def _read(self, match: re.Match[str]) -> Figure:
        before = self.text[max(match.start() - 28, 0) : match.start()]
        written, unit = match["numeral"], match["unit"] or ""
        numeral = written.replace("余", "").replace("多", "")
        bound = _BOUNDS_AFTER.get(self.text[match.end() : match.end() + 2])
        if match["over"] or numeral != written:
            bound = "min"
        elif not bound and (words := _BOUND_BEFORE.search(before)):
            bound = next(name for name in _BOUND_WORDS if words[name])
        # 数亿 and 十几亿 are no numbers, and 亿元 is one only in a phrase like 逾亿元.
        vague = "几" in match[0] or (
            before.endswith(("数", "几", "上")) and not numeral[0].isdigit()
        )
        vague = vague or (SCALES.get(numeral[0], 0) > 10 and not bound and numeral != "百")
        number = None if vague else read_numeral(numeral)
        for digit, part in ((match["tenths"], 10), (match["cents"], 100)):
            if number is not None and digit:
                number += (plain_number(digit.translate(DIGITS)) or Decimal(0)) / part
        if before.endswith(("百分之", "千分之")):
            unit = "%" if before[-3] == "百" else "‰"
        currency = match["currency"] or ""
        if not currency and unit in ("", "元", "圆") and (sign := _CURRENCY_BEFORE.search(before)):
            currency = sign[1]
        scale = numeral[len(numeral.rstrip(_SCALE)) :]
        return Figure(match.start(), match.end(), numeral, number, scale, unit, currency, bound)


def _squeeze(text: str) -> str:
    return _LOOSE_SPACE.sub("", text)
