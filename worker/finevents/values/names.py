"""Names in their clean form, with aliases (以下简称) resolved."""

from collections.abc import Iterable
from functools import cached_property

from finevents.text.document import Document
from finevents.values.compare import name_key
from finevents.values.patterns import pattern
from finevents.values.places import PLACE

SELF = frozenset(
    ["公司", "本公司", "我公司", "我司", "上市公司", "该公司", "本集团", "本行", "贵公司"]
)

_BREAK = pattern(r"(?<![A-Za-z0-9.,&])\s+|\s+(?![A-Za-z0-9&(])")
_REMARK = pattern(
    r"[(（][^()（）]*?(?:[简簡下][称稱]|[0-9]{5})[^()（）]*[)）]?$|(?<=..)(?:先生|女士)$"
)
_EDGES = "“”‘’\"'「」『』《》【】，,。、；;：:"
_DEFINITION = pattern(
    r"\((?:[^()]{0,30}?[,;]\s?)?(?:[以下文均统一合\s]*简\s?称|以?\s?下\s?称)[为之:\s]*([^()]{1,60})\)"
)
_ALIAS = pattern(r"[^“”‘’\"'「」、,;/或]+")
_COMPANY_ENDING = pattern(
    r"(?:公司|合伙\)|企业|集团|中心|银行|法院|基金|计划|委员会|[分支]行|[厂局院社矿])\Z"
)
_LONGEST = 48
# What can stand just before a name, and what never stands inside one.
_LEAD_IN = pattern(
    r"[^\w()·&.]|(?<=[”\x220-9])\)|[0-9日号债与向给予由的将于在系是从被对为及和因经至到了]|股东|[制控动请权务联]人|(?<![限任])公司|获悉"
    r"|公告|申请人?|设立|接受|收购|受理|同意|根据|持有|参[股与]|关联方|[原被宣]告|单位|下属|旗下|先生|女士"
)
_NOT_IN_A_NAME = pattern(
    r"[^\w()·&.-]|[与向给由的将于在是从被对]|公司.*公司(?<![分支]公司)|股东|公告|法院."
)
_ROLES = ("股东", "控制人", "行动人", "子公司", "收到", "接到", "给", "与")
_PLACE = pattern(PLACE)


def clean_name(plain: str) -> str:
    """Without line breaks, quotes, an honorific, or a code or alias in brackets."""
    if plain.isalnum() and not plain.endswith(("先生", "女士")):
        return plain
    name = " ".join(_BREAK.sub("", plain).split())
    cleaned = _REMARK.sub("", name).strip()
    inner = cleaned.strip(_EDGES)
    return (inner if set(inner).isdisjoint("“”《》") else cleaned) or name


def name_before(document: Document, end: int, alias: str) -> int | None:
    """Where the company name that ends at `end` starts, if the words before it make that plain.

    Such a name opens with a place, or with the same characters as its alias.
    """
    floor = document.body_start if end > document.body_start else 0
    places = [i for i in range(max(end - _LONGEST, floor), end) if not document.text[i].isspace()]
    run = "".join(document.text[i] for i in places)
    if not _COMPANY_ENDING.search(run):
        return None
    starts = {match.end() for match in _LEAD_IN.finditer(run)}
    starts |= {i for i, at in enumerate(places) if at == floor or document.text[at - 1].isspace()}
    found = None
    for start in sorted(starts, reverse=True):
        name = run[start:]
        if _NOT_IN_A_NAME.search(name):
            break
        opens = _PLACE.match(name) or (alias and name.startswith(alias[:2]))
        # After 股东, a town that is not on the list may stand in front of the alias.
        opens = opens or (run.endswith(_ROLES, 0, start) and name.find(alias[:2]) in (2, 3))
        if opens and len(name) > 5 and name.count("(") == name.count(")"):
            found = places[start]
            if document.text[found - 1] != "\n":  # a line can also break inside a name
                break
    return found


class Names:
    """The names of one document. `known` are the spans that a model took for names."""

    def __init__(self, document: Document, known: Iterable[tuple[int, int]]) -> None:
        self._document = document
        self._known = known
        self._resolved: dict[str, str | None] = {}

    def full_name(self, name: str) -> str:
        if not self._definitions:
            return name
        key = name_key(name)
        if key not in self._resolved:
            found = {self._defined_at(end, key) for end in self._definitions.get(key, [])[:8]}
            names = found - {None}
            self._resolved[key] = names.pop() if len(names) == 1 else None
        return self._resolved[key] or name

    @cached_property
    def _definitions(self) -> dict[str, list[int]]:
        """For each alias, where the names that it is given to end."""
        ends: dict[str, list[int]] = {}
        text = self._document.text
        for match in _DEFINITION.finditer(text) if "称" in text else ():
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
