"""Characters to model ids, one id for each character, so that positions never shift."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Tokens = NDArray[np.int32]
PAD, UNKNOWN, START, SEPARATOR, SPACE, LINE = range(6)
RESERVED = 6
_PLANE = 0x10000


class Vocabulary:
    """`characters[i]` has the id `RESERVED + i`. Latin capitals read as small letters."""

    def __init__(self, characters: str) -> None:
        self.characters = characters
        self._ids = np.full(_PLANE + 1, UNKNOWN, np.int32)
        self._ids[_code_points(characters)] = np.arange(RESERVED, len(self))
        self._ids[ord("A") : ord("Z") + 1] = self._ids[ord("a") : ord("z") + 1]
        self._ids[[ord(" "), ord("\t"), ord("\n"), _PLANE]] = SPACE, SPACE, LINE, UNKNOWN

    def __len__(self) -> int:
        return RESERVED + len(self.characters)

    def encode(self, text: str) -> Tokens:
        return self._ids[_code_points(text)]

    @staticmethod
    def load(path: Path) -> "Vocabulary":
        return Vocabulary(json.loads(path.read_bytes()))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(self.characters, ensure_ascii=False), encoding="utf-8")


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.minimum(np.frombuffer(text.encode("utf-32-le"), np.uint32), _PLANE)
