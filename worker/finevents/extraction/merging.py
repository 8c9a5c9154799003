"""One event for one fact, however often the headline, the body and overlapping passages tell it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from decimal import Decimal

from finevents.catalogue import EventType, Role
from finevents.extraction.facts import Fact, Filled
from finevents.values.compare import conflict, is_subsequence, significant_digits
from finevents.values.patterns import pattern

_CANDIDATES = 6  # compared under each key, so that a table of any length costs linear time
_DIGITS = pattern(r"[1-9一二三四五六七八九十][0-9,.一二三四五六七八九十]*")
_SUMMED = pattern(r"(?:[合累总共]计|总共|一共)[^,。;]{0,24}\Z")


def merge(facts: list[Fact], event_type: EventType, text: str) -> list[Fact]:
    """The facts of one type, with repeats folded into their fullest telling and totals dropped."""
    if any(fact.figure and not fact.is_total for fact in facts):
        facts = [fact for fact in facts if not fact.is_total]
    for fact in facts:
        _absorb(fact, fact, event_type)
    if len(facts) == 1:
        return facts
    if event_type.single:
        return _one_per_company(facts, event_type)
    kept: list[Fact] = []
    index: dict[Hashable, list[Fact]] = defaultdict(list)
    for fact in sorted(facts, key=lambda f: (f.in_headline, -len(f.roles), -f.confidence)):
        keys = list(_keys(fact, event_type))
        near = {id(f): f for key in keys for f in _ends_of(index[key])}
        hosts = [f for f in near.values() if _same_event(f, fact, event_type)]
        hosts = [f for f in hosts if f.status == fact.status] or [
            f for f in hosts if _retells(f, fact)
        ]
        if len(hosts) == 1:
            _absorb(hosts[0], fact, event_type)
        elif not hosts or not (fact.in_headline or any(_covers(f, fact) for f in hosts)):
            kept.append(fact)
            for key in keys:
                index[key].append(fact)
    return _without_sums(kept, event_type, text)


def _ends_of(facts: list[Fact]) -> list[Fact]:
    return facts[:_CANDIDATES] + facts[max(_CANDIDATES, len(facts) - _CANDIDATES) :]


def _keys(fact: Fact, event_type: EventType) -> Iterator[Hashable]:
    yield fact.place
    yield None
    yield _first_party(fact, event_type)
    if fact.figure and fact.figure.value:
        yield (fact.figure.value,)


def _first_party(fact: Fact, event_type: EventType) -> str | None:
    filled = fact.roles.get(event_type.parties[0])
    return filled[0].argument.value if filled else None


def _retells(host: Fact, fact: Fact) -> bool:
    """A headline, or another passage, may lack the words that gave the host its status."""
    if not host.figure or not fact.figure or host.figure.unit != fact.figure.unit:
        return False
    same_words = (host.place, host.trigger) == (fact.place, fact.trigger)
    return fact.in_headline or (same_words and _covers(host, fact))


def _covers(host: Fact, fact: Fact) -> bool:
    return fact.roles.keys() <= host.roles.keys()


def _same_event(host: Fact, fact: Fact, event_type: EventType) -> bool:
    if host.table is not None and host.table == fact.table and host.place != fact.place:
        return False  # two rows of a table are two trades, even if they read the same
    shared = [name for name in fact.roles if name in host.roles]
    for name in shared:
        fewer, more = sorted((host.roles[name], fact.roles[name]), key=len)
        role = event_type.roles[name]
        if role.kind != "text" and not all(any(_agree(a, b, role) for b in more) for a in fewer):
            return False
    return bool(shared) or fact.in_headline


def _agree(first: Filled, second: Filled, role: Role) -> bool:
    a, b = first.argument, second.argument
    if role.kind == "text":
        return a.value == b.value
    if role.kind != "name" and (a.value is None or b.value is None):
        # Without values, only the digits can show that two figures or days differ.
        digits = [reversed(_DIGITS.findall(argument.text)) for argument in (a, b)]
        return all(one == other for one, other in zip(*digits, strict=False))
    if role.kind == "name" and a.value and b.value and _abridges(a.value, b.value):
        return True
    return not conflict(a, b, role.kind)


def _abridges(first: str, second: str) -> bool:
    """Within one item, 光伏项目 is the 年产5GW光伏组件项目 and 明阳智能 is 中山明阳智能公司."""
    short, long = sorted((first, second), key=len)
    if len(short) < 4 or len(long) < len(short) + 4 or short.endswith("公司"):
        return False
    return short[:2] in long and is_subsequence(short, long[long.find(short[:2]) :])


def _detail(filled: Filled, role: Role) -> tuple[bool, bool, int, float]:
    """Which of two tellings of a value to keep."""
    argument = filled.argument
    if role.kind in ("name", "text", "date"):
        detail = len(argument.value or "")
    else:
        detail = significant_digits(argument)
    return argument.value is not None, bool(argument.value_max), detail, argument.confidence


def _absorb(host: Fact, fact: Fact, event_type: EventType) -> None:
    """Gives the host what only the other has, or has in more detail; also tidies a single fact."""
    for name, values in list(fact.roles.items()):
        role = event_type.roles[name]
        if host is fact and len(values) == 1:
            continue
        kept = [] if host is fact else list(host.roles.get(name, []))
        for value in sorted(values, key=lambda filled: -filled.argument.confidence):
            twin = next((i for i, other in enumerate(kept) if _agree(other, value, role)), None)
            if twin is not None:
                kept[twin] = max(kept[twin], value, key=lambda filled: _detail(filled, role))
            elif role.many or not kept:
                kept.append(value)
        host.roles[name] = sorted(kept, key=lambda filled: filled.mention.start)
    host.confidence = max(host.confidence, fact.confidence)
    host.trigger = host.trigger or fact.trigger
    if fact.status in ("ended", "denied"):
        host.status = fact.status


def _one_per_company(facts: list[Fact], event_type: EventType) -> list[Fact]:
    party = event_type.parties[0]
    role = event_type.roles[party]
    kept: list[Fact] = []
    by_name: dict[str | None, Fact] = {}
    for fact in sorted(facts, key=lambda f: (not _first_party(f, event_type), -f.confidence)):
        name = _first_party(fact, event_type)
        host = by_name.get(name) or next(
            (
                other
                for other in _ends_of(kept)
                if not name or _agree(other.roles[party][0], fact.roles[party][0], role)
            ),
            None,
        )
        if host:
            _absorb(host, fact, event_type)
        else:
            kept.append(fact)
        by_name[name] = host or fact
    return kept


def _without_sums(facts: list[Fact], event_type: EventType, text: str) -> list[Fact]:
    """Drops a figure in prose that only adds up the trades listed one by one."""
    groups: dict[Hashable, list[Fact]] = defaultdict(list)
    for fact in facts:
        if fact.figure and fact.figure.value:
            for party in {_first_party(fact, event_type), None}:
                groups[fact.status, fact.figure.unit, party].append(fact)
    sums = set()
    for group in groups.values():
        if len(group) < 3:
            continue
        whole = max(group, key=_size)
        parts = [fact for fact in group if fact is not whole]
        announced = whole.in_headline or _SUMMED.search(text, max(whole.place - 32, 0), whole.place)
        listed = all(part.table is not None for part in parts)
        if whole.figure and whole.table is None and (announced or listed):
            added = whole.figure.model_copy(update={"value": str(sum(map(_size, parts)))})
            if not conflict(whole.figure, added, "number"):
                sums.add(id(whole))
    return [fact for fact in facts if id(fact) not in sums]


def _size(fact: Fact) -> Decimal:
    return Decimal(fact.figure.value or 0) if fact.figure else Decimal(0)
