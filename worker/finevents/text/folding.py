"""One spelling for each character: half-width and simplified, never changing a text's length."""

import unicodedata

from opencc import OpenCC

_TO_SIMPLIFIED = OpenCC("t2s")


class _Folding(dict[int, str]):
    """A `str.translate` table that fills itself as characters are met."""

    def __missing__(self, code: int) -> str:
        folded = unicodedata.normalize("NFKC", chr(code))
        if len(folded) != 1:
            folded = chr(code)
        elif unicodedata.category(folded) == "Lo":
            folded = _TO_SIMPLIFIED.convert(folded)[0]
        self[code] = folded
        return folded


_FOLDING = _Folding()


def fold(text: str) -> str:
    """For reading and comparing only: folding can change a name (乾 becomes 干)."""
    return text.translate(_FOLDING)
