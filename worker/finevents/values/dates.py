"""Dates as ISO 8601, cut to what is known. No clock is read: `today` is the item's own day."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Literal

from finevents.messages import Status
from finevents.timestamps import YEARS
from finevents.values.numerals import DIGITS, read_numeral
from finevents.values.patterns import pattern
from finevents.values.value import UNSETTLED, Value, role_says

Parts = tuple[int, ...]  # a year, or a year and a month, or a whole date
Direction = Literal["past", "future", "due", "nearest"]  # a "future" plan may just have begun


_YEARS = {"前年": -2, "去年": -1, "上年": -1, "今年": 0, "本年": 0, "明年": 1, "后年": 2}
_MONTHS = {"上": -1, "本": 0, "这": 0, "下": 1}
_DAYS = {"前": -2, "昨": -1, "今": 0, "本": 0, "明": 1, "后": 2}
_DIGIT = "[0-9零〇○OoΟО一二三四五六七八九]"
_SMALL = "(?:[0-9]{1,2}|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])"
_DATE = pattern(
    rf"""(?P<numeric>(?:19|20)[0-9]{{2}}
        (?:(?:[-/.—–][0-9]{{1,2}}){{1,2}}|[01][0-9][0-3][0-9])(?![0-9]*[年月]))
    | (?P<near>[今昨明][日天晚早晨夜]|[前后]天|前晚|本日)
    | (?P<week>[上本这下]?)个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])
    | (?P<same_day>[同当次翌][日天晚])
    | (?P<short>[01]?[0-9][-/.][0-3]?[0-9])(?![-/.0-9年月日%])
    | (?=.)(?:(?P<year>{_DIGIT}{{4}}|(?<![0-9])[0-9]{{2}}(?=年{_SMALL}月))年
          |(?P<year_word>[前去上今本明后同当次]年))?
      (?:(?P<month>{_SMALL}|元)月份?|(?P<month_word>[上本这下同当次])个?月
          |年?度?第?(?P<quarter>[1-4一二三四])季度?(?P<quarter_end>[末底])?)?
      (?:(?<![0-9])(?P<day>{_SMALL})(?:[日号](?![内后])|(?<=[0-9])(?=\Z|[-~至到])))?""",
    re.VERBOSE,
)
_OPENING = pattern(
    rf"(?:{_DIGIT}{{4}}年|[前去上今本明后同当次]年)?(?:{_SMALL}月|[上本下同当次]个?月|[上本下](?=\t[周星]))?(?=\t)"
)
_CLOSING = pattern(rf"(?:{_SMALL}?月)?(?:{_SMALL}?日)?")
_JOINS = pattern(
    r"(?:[0-9:时点分]{2,8})?(?:\(\w{1,4}\))?(?:起|开始)?,?(?:(?P<range>[-~—–―至到]{1,2})|[、和及与])"
)
_CUE = pattern(
    r"(?P<past>已|曾|此前|截[至止](?!日|时间))|(?P<will>将[于在自从]|定于)"
    r"|(?P<plan>拟|计划|预计)|(?P<term>到期|期限|有效期|截止|延[期长]|展期)|[,。;\n]"
)
_DEADLINE = pattern("之?前|到期")
_SLACK = timedelta(31)  # a filing can be dated ahead, and a plan can have begun


def read_date(
    text: str, start: int, end: int, *, role: str, status: Status, today: date | None
) -> Value:
    is_end = role_says(role, "end", "until", "due", "expiry", "deadline")
    before, inside = (
        "".join(text[a:b].split()) for a, b in ((max(start - 80, 0), start), (start, end))
    )
    after = "".join(text[end : end + 8].split(" "))
    # A span may leave out the start or the end of its date: 去年[9月5日], [2019年3月]5日.
    opening = _OPENING.search(f"{before[-9:]}\t{inside[0]}")
    if opening and opening[0] and not _has_year(inside):
        before, inside = before[: -len(opening[0])], opening[0] + inside
    if len(inside) == 4 and inside.isdigit():
        inside, after = inside + "年", after.removeprefix("年")
    if not inside.isascii() and inside[-1] != "日" and (closing := _CLOSING.match(after)):
        inside += closing[0]
    if after.startswith(("内", "后")) and "月" not in inside:
        return UNSETTLED
    matches = _dates_in(inside)
    if not matches:
        return UNSETTLED
    reader = _Reader(today, _direction(before, after, status, is_end))
    anchor = (
        None if matches[0]["year"] or matches[0]["numeric"] else reader.anchor(before, matches[0])
    )
    first = reader.resolve(matches[0], anchor)
    if matches[0]["short"] and not anchor and "." in inside:
        return UNSETTLED  # 3.5 alone is as likely a number
    joined = _JOINS.fullmatch(inside, matches[0].end(), matches[1].start()) if matches[1:] else None
    if joined and (is_end or joined["range"]):
        second = reader.resolve(matches[1], first)
        return (
            Value(_iso(second)) if is_end else Value(_iso(first), _iso(second) if first else None)
        )
    return Value(_iso(first))


def _has_year(text: str) -> bool:
    return "年" in text[:5] or text[:4].isdigit()


def _dates_in(text: str) -> list[re.Match[str]]:
    """A lone number is a day only at the start of a range: 5至8日."""
    return [m for m in _DATE.finditer(text) if m[0] and not (len(m[0]) < 3 and m[0].isdigit())]


def _iso(parts: Parts | None) -> str | None:
    return "-".join(f"{part:02}" for part in parts) if parts else None


def _direction(before: str, after: str, status: Status, is_end: bool) -> Direction:
    """Which way to look from the item's day for a date that has no year."""
    cues = [cue.lastgroup for cue in _CUE.finditer(before)]
    cue = cues[-1] if cues else None
    if cue == "past":
        return "past"
    if cue == "will" or (cue == "term" and is_end):
        return "due"
    if status == "planned":
        return "due" if is_end or _DEADLINE.match(after) else "future" if cue else "nearest"
    return "past" if not is_end else "due" if _DEADLINE.match(after) else "nearest"


def _number(text: str) -> int:
    return 1 if text == "元" else int(read_numeral(text) or 0)


def _first_day(parts: Parts) -> date | None:
    try:
        return date(*(*parts, 1, 1)[:3]) if parts[0] in YEARS else None
    except ValueError:
        return None


def _valid(parts: Parts) -> Parts | None:
    return parts if _first_day(parts) else None


def _days_later(day: date | None, days: int) -> Parts | None:
    return (day + timedelta(days)).timetuple()[:3] if day else None


def _months_later(parts: Parts, months: int) -> Parts:
    year, month = divmod(parts[0] * 12 + parts[1] - 1 + months, 12)
    return year, month + 1


class _Reader:
    """Fills in what a date leaves out, from the date that it follows or else from `today`."""

    def __init__(self, today: date | None, direction: Direction) -> None:
        self._today = today
        self._direction = direction
        self._looks_ahead = direction in ("future", "due")

    def anchor(self, before: str, match: re.Match[str]) -> Parts | None:
        """The earlier date that this one continues (至5日) or refers to (同日), if there is one."""
        anchor, end = None, 0
        for earlier in _dates_in(before):
            continues = _JOINS.fullmatch(before, end, earlier.start())
            if continues or not earlier["short"]:
                # The start of a term is near the item's day, however far off its end is.
                reader = _Reader(self._today, "nearest") if self._looks_ahead else self
                anchor, end = reader.resolve(earlier, anchor if continues else None), earlier.end()
        refers = match[0][0] in "同当次翌"
        only_a_day = match.start("day") == match.start() and "。" not in before[end:]
        return anchor if refers or only_a_day or _JOINS.fullmatch(before, end) else None

    def resolve(self, match: re.Match[str], anchor: Parts | None) -> Parts | None:
        if digits := match["numeric"]:
            fields = (
                [digits[:4], digits[4:6], digits[6:]]
                if digits.isdigit()
                else re.split(r"\D", digits)
            )
            return _valid(tuple(map(int, fields)))
        if match["near"]:
            return _days_later(self._today, _DAYS[match["near"][0]])
        if match["same_day"]:
            day = _first_day(anchor) if anchor and len(anchor) == 3 else None
            return _days_later(day, match["same_day"][0] in "次翌")
        if match["weekday"]:
            return self._weekday(match["week"], min("一二三四五六日天".index(match["weekday"]), 6))
        if match["short"]:
            return self._in_some_year(tuple(map(int, re.split(r"\D", match["short"]))), anchor)
        if quarter := match["quarter"]:
            month = 3 * _number(quarter) - (0 if match["quarter_end"] else 2)
            parts = self._with_year(match, (month,), anchor)
            return parts[: 2 if match["quarter_end"] else 1] if parts else None
        day_only = (_number(match["day"]),) if match["day"] else ()
        if match["month"]:
            return self._with_year(match, (_number(match["month"]), *day_only), anchor)
        if word := match["month_word"]:
            base = _days_later(self._today, 0) if word in _MONTHS else anchor
            months = _MONTHS.get(word, int(word == "次"))
            return _valid(_months_later(base, months) + day_only) if base and base[1:] else None
        if match["year"] or match["year_word"]:
            return self._with_year(match, (), anchor)
        return self._in_some_month(_number(match["day"]), anchor)

    def _with_year(self, match: re.Match[str], rest: Parts, anchor: Parts | None) -> Parts | None:
        if written := match["year"]:
            year = int(written.translate(DIGITS))
            return _valid((year + (0 if written[2:] else 2000 if year < 70 else 1900), *rest))
        if (word := match["year_word"]) in _YEARS:
            return _valid((self._today.year + _YEARS[word], *rest)) if self._today else None
        if word:
            return _valid((anchor[0] + (word == "次年"), *rest)) if anchor else None
        return self._in_some_year(rest, anchor)

    def _in_some_year(self, rest: Parts, anchor: Parts | None) -> Parts | None:
        if anchor:
            return _valid((anchor[0] + (rest < anchor[1 : 1 + len(rest)]), *rest))
        if not self._today:
            return None
        return self._choose(((self._today.year + n, *rest) for n in (-1, 0, 1)), _SLACK)

    def _in_some_month(self, day: int, anchor: Parts | None) -> Parts | None:
        if anchor and anchor[1:]:
            return _valid((*_months_later(anchor, (day,) < anchor[2:]), day))
        if not (now := _days_later(self._today, 0)):
            return None
        return self._choose(((*_months_later(now, n), day) for n in (-1, 0, 1)), timedelta(1))

    def _weekday(self, week: str, weekday: int) -> Parts | None:
        if not self._today:
            return None
        ahead = weekday - self._today.weekday()
        if week:
            return _days_later(self._today, ahead + 7 * _MONTHS[week])
        return _days_later(self._today, ahead % 7 if self._looks_ahead else -(-ahead % 7))

    def _choose(self, candidates: Iterable[Parts], slack: timedelta) -> Parts | None:
        today = self._today or date.min
        days = [(day, parts) for parts in candidates if (day := _first_day(parts))]
        if self._direction == "past":
            days = [d for d in days if d[0] - today <= slack and d[0].year <= today.year][-1:]
        elif self._looks_ahead:
            slack = slack if self._direction == "future" else timedelta(1)
            days = [d for d in days if today - d[0] <= slack][:1]
        return min(days, key=lambda found: abs(found[0] - today))[1] if days else None
