"""Names in their clean form, with aliases (以下简称) resolved."""

import re
from collections.abc import Iterable
from functools import cached_property

from finevents.text.document import Document
from finevents.values.compare import name_key

SELF = frozenset(
    ["公司", "本公司", "我公司", "我司", "上市公司", "该公司", "本集团", "本行", "贵公司"]
)

_BREAK = re.compile(r"(?<![A-Za-z0-9.,&])\s+|\s+(?![A-Za-z0-9&(])")
_REMARK = re.compile(
    r"[(（][^()（）]*?(?:[简簡下][称稱]|[0-9]{5})[^()（）]*[)）]?$|(?<=..)(?:先生|女士)$"
)
_EDGES = "“”‘’\"'「」『』《》【】，,。、；;：:"
_DEFINITION = re.compile(
    r"\((?:[^()]{0,30}?[,;]\s?)?(?:[以下文均统一合\s]*简\s?称|以?\s?下\s?称)[为之:\s]*([^()]{1,60})\)"
)
_ALIAS = re.compile(r"[^“”‘’\"'「」、,;/或]+")
_COMPANY_ENDING = re.compile(
    r"(?:公司|合伙\)|企业|集团|中心|银行|法院|基金|计划|委员会|厂|局|院|社)\Z"
)
_LONGEST = 48
# Words that lead up to a name, and that no company's name contains.
_LEAD_IN = re.compile(
    r".*(?:[^\w()·&.]|股东|控制人|实控人|行动人|[子母孙]公司|[接收]到了?|获悉|公告|披露|[押让售][给予]"
    r"|收购|参股公司|关联[方人]|[原被]告|申请人|债[权务]人|质权人|持有的|下属的?|旗下|[0-9]{3}号?|[0-9近]日"
    r"|(?:公司|先生|女士|\))(?:[与向和及对为拟已将]|以及)+)(?<![()])|.*[”\"]\)[与和及]?"
)
_LINKING = re.compile("[与向给由的将于在系是从被对为及]|公司")


def clean_name(plain: str) -> str:
    """Without line breaks, quotes, an honorific, or a code or alias in brackets."""
    if plain.isalnum() and not plain.endswith(("先生", "女士")):
        return plain
    name = " ".join(_BREAK.sub("", plain).split())
    cleaned = _REMARK.sub("", name).strip()
    inner = cleaned.strip(_EDGES)
    return (inner if set(inner).isdisjoint("“”《》") else cleaned) or name


def name_before(document: Document, end: int, alias: str = "") -> int | None:
    """Where the company name that ends at `end` starts, if the words before it make that plain."""
    floor = document.body_start if end > document.body_start else 0
    places = [i for i in range(max(end - _LONGEST, floor), end) if document.text[i] != "\n"]
    run = "".join(document.text[i] for i in places)
    lead_in = _LEAD_IN.match(run)
    name = run[lead_in.end() :] if lead_in else run
    if not _COMPANY_ENDING.search(name) or not 4 <= len(name) < _LONGEST - 4:
        return None
    # Only a place may stand in front of the part that the alias repeats.
    stem = name.find(alias[:2]) if alias else 0
    front = name[:stem] if stem >= 0 else name[:-4]
    if stem > 9 or _LINKING.search(front) or name.count("(") != name.count(")"):
        return None
    return places[-len(name)]


class Names:
    """The names of one document. `known` are the spans that a model took for names."""

    def __init__(self, document: Document, known: Iterable[tuple[int, int]]) -> None:
        self._document = document
        self._known = known

    def full_name(self, name: str) -> str:
        if "称" not in self._document.text:
            return name
        key = name_key(name)
        if key not in self._resolved:
            found = {self._defined_at(end, key) for end in self._definitions.get(key, [])[:8]}
            names = found - {None}
            self._resolved[key] = names.pop() if len(names) == 1 else None
        return self._resolved[key] or name

    @cached_property
    def _resolved(self) -> dict[str, str | None]:
        return {}

    @cached_property
    def _definitions(self) -> dict[str, list[int]]:
        """For each alias, where the names that it is given to end."""
        ends: dict[str, list[int]] = {}
        text = self._document.text
        for match in _DEFINITION.finditer(text):
            if "合称" not in match[0]:
                end = match.start() - text[match.start() - 1].isspace()
                for alias in _ALIAS.findall(match[1]):
                    ends.setdefault(name_key(alias), []).append(end)
        return ends

    @cached_property
    def _known_starts(self) -> dict[int, int]:
        return {end: start for start, end in sorted(self._known, reverse=True)}

    def _defined_at(self, end: int, alias: str) -> str | None:
        start = self._known_starts.get(end)
        if start is None:
            start = name_before(self._document, end, alias)
        return None if start is None else clean_name(self._document.plain[start:end])
