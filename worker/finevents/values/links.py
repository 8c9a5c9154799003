"""Link an event's parties to securities. A wrong symbol is worse than none."""

import re
from collections.abc import Iterable
from functools import cached_property

from finevents.messages import Security
from finevents.text.document import Document
from finevents.values.codes import inline_symbols
from finevents.values.compare import name_key
from finevents.values.filer import Filer
from finevents.values.patterns import pattern
from finevents.values.securities import Securities

FILER = "filer"
ISSUER = "company"  # the role of the company whose shares, or whose trouble, an event is about

_LONGEST = 40
_ANOTHER_BODY = pattern(r"集团|控股(?!股东|[子孙]公司|的|权)|系|母公司|[(]集团")
# Short names that are also everyday words or places; alone, they seldom mean the company.
_EVERYDAY = frozenset(
    [
        "机器人",
        "农产品",
        "太阳能",
        "新产业",
        "老百姓",
        "太平洋",
        "张家界",
        "连云港",
        "长白山",
        "峨眉山",
        "黄山",
        "新城市",
        "新世界",
        "大东方",
        "新大陆",
        "新华网",
        "人民网",
        "陆家嘴",
        "外高桥",
        "徐家汇",
        "金融街",
        "中关村",
        "王府井",
        "北大荒",
        "线上线下",
        "华侨城",
        "驱动力",
        "同花顺",
        "指南针",
        "国新能源",
        "海量数据",
        "数字认证",
        "中国软件",
        "中国电影",
        "中国黄金",
        "中国稀土",
        "中国核电",
        "三人行",
    ]
)


class Links:
    """The securities of one document: by its header, its inline codes and the user's list."""

    def __init__(self, document: Document, securities: Securities) -> None:
        self._text = document.text
        self._securities = securities
        self._by_filer: dict[Filer, list[tuple[str, str | None]]] = {}

    def of_event(
        self, parties: Iterable[tuple[str, int, int, str]], filer: Filer | None
    ) -> list[Security]:
        """Each party is a role, the start and end of its span, and its full name."""
        found: dict[tuple[str, str], Security] = {}
        for role, start, end, name in parties:
            for symbol, short_name in self._of_party(role, start, end, name, filer):
                found[symbol, role] = Security(symbol=symbol, name=short_name, role=role)
        # A holder that goes by its company's name is the parent, not the company.
        issued = {symbol for symbol, role in found if role == ISSUER}
        links = [s for s in found.values() if s.role == ISSUER or s.symbol not in issued]
        linked = {link.symbol for link in links}
        return links + [
            Security(symbol=symbol, name=name, role=FILER)
            for symbol, name in (self._of_filer(filer) if filer else [])
            if symbol not in linked
        ]

    def _of_filer(self, filer: Filer) -> list[tuple[str, str | None]]:
        if filer.symbol:
            return [(filer.symbol, filer.short_name or filer.full_name)]
        if filer not in self._by_filer:
            names = [name for name in (filer.short_name, filer.full_name) if name]
            found = (look_up(name) for look_up in (self._by_code, self._by_list) for name in names)
            self._by_filer[filer] = next(filter(None, found), [])
        return self._by_filer[filer]

    def _of_party(
        self, role: str, start: int, end: int, name: str, filer: Filer | None
    ) -> list[tuple[str, str | None]]:
        if filer and filer.is_named(name):
            return [] if _ANOTHER_BODY.match(self._text, end) else self._of_filer(filer)
        if _ANOTHER_BODY.match(self._text, end):
            return []
        # An alias says nothing: it is free to be any listed company's short name.
        if found := self._by_code(name) or self._by_code(self._text[start:end]):
            return found
        return [] if role != ISSUER and name_key(name) in _EVERYDAY else self._by_list(name)

    def _by_code(self, name: str) -> list[tuple[str, str | None]]:
        if not (symbols := self._inline and self._inline.get(name_key(name))):
            return []
        exchanges = {symbol[-2:] for symbol in symbols}
        return [(symbol, name) for symbol in symbols] if len(exchanges) == len(symbols) else []

    def _by_list(self, name: str) -> list[tuple[str, str | None]]:
        return [(row.symbol, row.short_name or name) for row in self._securities.named(name)]

    @cached_property
    def _inline(self) -> dict[str, list[str]]:
        """Symbols by every ending of the words in front of them, since a name is one of those."""
        index: dict[str, list[str]] = {}
        for position, symbols in inline_symbols(self._text):
            words = re.split(
                "[,。;:、!?【】\n]", self._text[max(position - _LONGEST, 0) : position]
            )[-1]
            words = name_key(words)
            for start in range(len(words) - 1):
                known = index.setdefault(words[start:], [])
                known.extend(s for s in symbols if len(known) < 8 and s not in known)
        return index
