"""Who is speaking: the filer of an announcement, or the company whose filing a flash reports."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from finevents.text.document import Document
from finevents.values.codes import header_symbol
from finevents.values.compare import name_key, same_name
from finevents.values.names import clean_name, name_before
from finevents.values.patterns import pattern

OPENING = 600
_HEADER_CODE = pattern(
    r"(?<!债券)(?:(?:证\s?券|股\s?票|公司|A\s?股)\s?代\s?码[:\s]*(?P<code>[0-9]{6})"
    r"|股份代号[:\s]*(?P<hong_kong>[0-9]{3,5})(?![0-9]))"
)
_SHORT_NAME = pattern(
    r"(?:(?:证\s?券|股\s?票|公司|A\s?股)\s?(?:简\s?称|名称)|(?<=[0-9; ])简称)\s?:\s?"
    r"(?P<name>(?:S?[*﹡]?[ ;]?ST[ ;]?)?(?:\w \w \w|\w{2,8}?)(?:-[A-Z]{1,3})?)"
    r"(?=公告|编号|证券代|股票代|公司代|债券|主办|[AHB]股|20[0-9]{2}|\W|$)"
)
_TITLE_NAME = pattern(
    r"(?:^|(?<=[0-9号债\s;]))(?:(?![号债]|关于|公告)[^\W0-9]|[()]){2,24}?有限公司(?=\s|关于|[^。(]{0,30}公告)"
)
_CALLED_THE_COMPANY = pattern(r"\([^()]{0,8}称[^()]{0,30}?(?<=[“\"‘「称:])本?公司[^()]{0,30}\)")
_FILING_TITLE = pattern(r"[^。,]{0,60}关于[^。,]{2,60}公告\s|[^。]{0,200}保证")
_NAME = r"(?P<name>\*?[^\W0-9]{2,8}?(?:-[A-Z]{1,2})?)\s?(?:\([^()]{4,30}\))?"
_WHEN = r"(?:于?[0-9年月日今昨近周一二三四五]{2,11}前?)?(?:[早午晚][间上]?|盘[前后]|深夜)?"
_ANNOUNCER = pattern(
    rf"(?:^|(?<=[\s,。;:!?【】)讯])){_NAME}{_WHEN}(?:在\w{{2}}所)?(?:[再也]?发布?了?|披露|刊发)?(?:澄清|(?:股价)?异动)?\Z"
)
_HEADLINE = pattern(
    rf"(?:原标题:)?【?{_NAME}:(?=本?公司|拟|(?:全资|控股)?[子孙]公司|(?:控股|大)?股东|实控人|实际控制人)"
)
_NO_NAME = pattern(
    "公司|公告|根据|[据的该其此已还曾并在同日]\\Z|^[据该其此]|同时|同日|另外|详见|最新|[早午晚]间|发布|披露|日前"
    "|近日|今日|昨日|股东|关于|重大|重要|相关|上述|提示|进展|中标|招标|交所|消息|快讯|标题|外媒|特此|简称|董事"
    "|计划|截[至止]|[网报]讯|记者|^[自本在周以现]|连板|复牌"
)


class Filer(NamedTuple):
    """`span` is where the text names it, by its full name if it has one."""

    span: tuple[int, int] | None
    short_name: str | None
    full_name: str | None = None
    symbol: str | None = None

    @property
    def name(self) -> str | None:
        return self.full_name or self.short_name

    def is_named(self, name: str) -> bool:
        return name_key(name) in [name_key(n) for n in (self.short_name, self.full_name) if n]


class Filers:
    def __init__(self, document: Document) -> None:
        self._document = document

    def at(self, position: int) -> Filer | None:
        """A digest has many: each speaks until the next one does, or its paragraph ends."""
        if self.header:
            return self.header
        announcers = self._announcers
        if not announcers:
            return None
        if self._only_one:
            return announcers[0][1]
        index = bisect_right(announcers, position, key=lambda found: found[0])
        start, filer = announcers[max(index - 1, 0)]
        near = 0 <= position - start < OPENING
        return filer if near and "\n" not in self._document.text[start:position] else None

    @cached_property
    def header(self) -> Filer | None:
        opening = self._document.text[:OPENING]
        if "代" not in opening and "称" not in opening:
            return None
        code = _outside_prose(_HEADER_CODE, opening)
        short = _outside_prose(_SHORT_NAME, opening)
        short_name = self._name(short.span("name")) if short else None
        is_filing = code or short or _FILING_TITLE.match(opening)
        full = self._full_name(opening, short_name) if is_filing else None
        if not (code or short or full):
            return None
        return Filer(
            full or (short.span("name") if short else None),
            short_name,
            self._name(full) if full else None,
            header_symbol(code["code"] or code["hong_kong"], opening) if code else None,
        )

    def _name(self, span: tuple[int, int]) -> str:
        return clean_name(self._document.plain[slice(*span)])

    def _full_name(self, opening: str, short_name: str | None) -> tuple[int, int] | None:
        """The name that is called 公司 from then on, or else the one in front of the title."""
        hint = (short_name or "").split("ST")[-1]
        if defined := _CALLED_THE_COMPANY.search(opening):
            end = len(opening[: defined.start()].rstrip())
            if (start := name_before(self._document, end, hint)) is not None:
                return start, end
        titles = (m for m in _TITLE_NAME.finditer(opening, 0, OPENING // 2))
        return next((m.span() for m in titles if len(set(hint) & set(m[0][:-6])) > 1), None)

    @cached_property
    def _announcers(self) -> list[tuple[int, Filer]]:
        text = self._document.text
        matches = [_HEADLINE.match(text)]
        for word in re.finditer(
            "公告(?=[,:称 ]|显示|表示|披露,|宣布|指出|了?(?:拟|公司|其))", text
        ):
            matches.append(_ANNOUNCER.search(text, max(word.start() - 56, 0), word.start()))
        return [
            (match.start("name"), Filer(match.span("name"), self._name(match.span("name"))))
            for match in matches
            if match and not _NO_NAME.search(match["name"])
        ]

    @cached_property
    def _only_one(self) -> bool:
        start, first = self._announcers[0]
        return start < OPENING // 4 and all(
            same_name(first.short_name or "", filer.short_name or "")
            for _, filer in self._announcers
        )


def _outside_prose(words: re.Pattern[str], opening: str) -> re.Match[str] | None:
    """A header's field; the same words in brackets after a name describe that company."""
    for match in words.finditer(opening):
        before = opening[: match.start()]
        bracket = before.rfind("(")
        in_brackets = bracket > max(before.rfind(")"), 0) and before[bracket - 1] not in "\n)"
        if not in_brackets and not before.endswith((",", "的", "其")):
            return match
    return None
