"""Loads the templates and draws documents from them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from random import Random
from typing import Any, Literal

from finevents_training.synthetic.layout import Layout
from finevents_training.synthetic.names import Names
from finevents_training.synthetic.render import Alternatives, render
from finevents_training.synthetic.syntax import Block, TemplateError, Use, parse, walk

Genre = Literal["flash", "story", "announcement"]  # a story is written out, and hardly varies

TEMPLATES = Path(__file__).parent / "templates"
FOLDERS: dict[Genre, str] = {
    "flash": "flashes",
    "story": "stories",
    "announcement": "announcements",
}


@dataclass(frozen=True)
class Library:
    templates: Alternatives
    fragments: Mapping[str, Alternatives]


def generate(seed: int, names: Names, genre: Genre) -> Iterator[dict[str, Any]]:
    """Endless, fully labelled documents."""
    rng, library = Random(seed), load(genre)
    for number in count():
        layout = Layout.draw(rng) if genre == "announcement" else Layout()
        document = render(library.templates.draw(rng), library.fragments, rng, names, layout)
        yield {"id": f"synthetic-{genre}-{seed}-{number}", **document}


@cache
def load(genre: Genre) -> Library:
    return build(_read(genre))


def build(blocks: list[Block]) -> Library:
    fragments = _fragments(blocks)
    for block in blocks:
        for node in walk(block.body):
            if isinstance(node, Use) and node.name not in fragments:
                raise TemplateError(f"{node.origin}: unknown fragment {node.name!r}")
    return Library(Alternatives([block for block in blocks if block.name is None]), fragments)


def _read(genre: Genre) -> list[Block]:
    return [
        block
        for path in sorted((TEMPLATES / FOLDERS[genre]).glob("*.txt"))
        for block in parse(path.read_text("utf-8"), f"{FOLDERS[genre]}/{path.name}")
    ]


def _fragments(blocks: list[Block]) -> dict[str, Alternatives]:
    by_name = defaultdict(list)
    for block in blocks:
        if block.name is not None:
            by_name[block.name].append(block)
    return {name: Alternatives(definitions) for name, definitions in by_name.items()}
