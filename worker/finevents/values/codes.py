"""Stock codes as texts write them, and the exchange that each belongs to."""

import re

from finevents.values.patterns import pattern

EXCHANGES = {"SH": "SH", "SS": "SH", "SZ": "SZ", "BJ": "BJ", "HK": "HK"}
_PREFIXES = {"60": "SH", "68": "SH", "900": "SH", "00": "SZ", "20": "SZ", "30": "SZ", "92": "BJ"}
# The Beijing exchange shared these with the NEEQ, whose companies are not listed.
_BEIJING_OR_NEEQ = ("43", "83", "87", "88")

_BRACKETS = pattern(r"[(\[【](?=[^()\[\]]{0,20}?[0-9]{3})([^()\[\]【】]{4,60})[)\]】]")
_CODE = pattern(
    r"""(?:^|(?<=[,、;/ ]))
    (?:(?:[AH]股|港股|行情|股票|证券|股份|交易|[沪深上港北][市交]所?)*(?:代[码号])?:?\s?)
    (?:(?P<before>SH|SZ|BJ|HK)[:.\s]?)?(?P<code>[0-9]{3,6})(?:[-.,:\s]?(?P<after>[A-Z]{1,4}))?
    (?=$|[,、;/ ])""",
    re.VERBOSE | re.IGNORECASE,
)
_NOT_LISTED = pattern("主办券商|新三板|股转|股份转让系统")
_IN_BEIJING = pattern("北交所|北京证券交易所")
_NEARBY = 400


def symbol(code: str, exchange: str | None = None) -> str | None:
    """600000.SH, 00700.HK; None for a code of another length or a market that we do not know."""
    if exchange is None:
        exchange = _PREFIXES.get(code[:2]) or _PREFIXES.get(code[:3])
    else:
        exchange = EXCHANGES.get(exchange.upper())
    if exchange == "HK":
        return f"{code:0>5}.HK" if len(code) <= 5 else None
    return f"{code}.{exchange}" if exchange and len(code) == 6 else None


def header_symbol(code: str, opening: str) -> str | None:
    """A NEEQ filing always names its sponsoring broker in the header."""
    if len(code) < 6:
        return symbol(code, "HK")
    if code.startswith(_BEIJING_OR_NEEQ):
        return None if _NOT_LISTED.search(opening) else symbol(code, "BJ")
    return symbol(code)


def inline_symbols(text: str) -> list[tuple[int, list[str]]]:
    """The symbols in each pair of brackets, with the position of the opening one."""
    found = []
    for brackets in _BRACKETS.finditer(text):
        nearby = text[max(brackets.start() - _NEARBY, 0) : brackets.end() + _NEARBY]
        symbols = [_inline_symbol(code, nearby) for code in _CODE.finditer(brackets[1])]
        if any(symbols):
            found.append((brackets.start(), list(filter(None, symbols))))
    return found


def _inline_symbol(match: re.Match[str], nearby: str) -> str | None:
    code, exchange = match["code"], match["before"] or match["after"]
    if exchange:
        return symbol(code, exchange)
    if "港" in match[0] or "股份代号" in match[0] or (len(code) == 5 and code[0] == "0"):
        return symbol(code, "HK")
    if code.startswith(_BEIJING_OR_NEEQ):
        return symbol(code, "BJ") if _IN_BEIJING.search(nearby) else None
    return symbol(code)
