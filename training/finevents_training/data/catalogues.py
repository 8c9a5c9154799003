"""A user's catalogue over the one that existing models were trained with."""

from pathlib import Path

from finevents.catalogue import Catalogue
from finevents.errors import SetupError


def extended_catalogue(base: Path, own: Path | None) -> tuple[str, Catalogue]:
    """Its text and its content. `own` lists only new types, or is an edited copy of `base`."""
    known, text = Catalogue.load(base), base.read_text(encoding="utf-8-sig")
    if not own:
        return text, known
    edited, own_text = Catalogue.load(own), own.read_text(encoding="utf-8-sig")
    excluded = {name for definition in edited.types.values() for name in definition.excludes}
    if unknown := excluded - edited.types.keys() - known.types.keys():
        raise SetupError(f"{own}: excludes names {min(unknown)}, which is no type")
    if not edited.types.keys() & known.types.keys():
        return f"{text}\n{own_text}", Catalogue(types=known.types | edited.types)
    for name, definition in known.types.items():
        roles = list(edited.types[name].roles) if name in edited.types else []
        if roles[: len(definition.roles)] != list(definition.roles):
            raise SetupError(
                f"{own}: existing models need {name} with its roles in their order;"
                " keep every type and add to them, or list only new types"
            )
    return own_text, edited
