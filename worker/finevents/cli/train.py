"""`finevents train`: a recipe and labelled documents in, a complete bundle out."""

import tomllib
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean, stdev
from typing import Annotated, Any

import typer

from finevents.cli.output import printable
from finevents.errors import SetupError

app = typer.Typer(add_completion=False)


def require_train_extra(*modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise SetupError(
            f"this needs the train extra ({missing[0]} is missing): pip install '.[train]'"
        )


@app.command()
def train(
    recipe: Annotated[str, typer.Argument(help="A TOML file, or a bundled recipe's name.")],
    data: Annotated[Path, typer.Option(help="Holds <set>.train.jsonl and <set>.dev.jsonl.")],
    out: Annotated[Path, typer.Option(help="The bundle to write.")],
    max_steps: Annotated[int | None, typer.Option(min=1, help="Train for at most this.")] = None,
    sets: Annotated[
        list[str] | None, typer.Option("--set", help="Only this set; may be repeated.")
    ] = None,
    catalogue: Annotated[
        Path | None, typer.Option(help="Your event types; by default DATA/catalogue.toml, if any.")
    ] = None,
    base: Annotated[
        Path | None, typer.Option(help="The bundle that gives what the recipe does not train.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--with", help="Change the recipe: layers=4, training.seed=2. May be repeated."
        ),
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate first, in this many folds.")
    ] = None,
) -> None:
    """Train a bundle from a recipe. After an interruption, the same command goes on."""
    require_train_extra("torch", "transformers", "onnx")
    from finevents.inference.bundle import CATALOGUE
    from finevents_training.bundling import Workshop
    from finevents_training.recipe import load_recipe

    loaded = load_recipe(recipe, *map(_change, changes or ()))
    if max_steps:
        loaded = loaded.limited_to(max_steps)
    if not catalogue and (data / CATALOGUE).is_file():
        catalogue = data / CATALOGUE
    workshop = Workshop(loaded, data, out, base=base, catalogue=catalogue, only=sets or ())
    if folds:
        scores = []
        for fold, score in enumerate(workshop.cross_validate(folds), 1):
            print(f"fold {fold}: {_shown(score)}", flush=True)
            scores += [] if score is None else [score]
        if len(scores) > 1:
            print(f"mean {fmean(scores):.4f}, standard deviation {stdev(scores):.4f}")
    bundle, score = workshop.train(Path(recipe).stem)
    print(printable(f"wrote {bundle.manifest.name} to {out}; {_shown(score)}"))


def _shown(score: float | None) -> str:
    return "no dev score" if score is None else f"dev score {score:.4f}"


def _change(assignment: str) -> dict[str, Any]:
    """A line of TOML, in which a string needs no quotes."""
    key, _, value = assignment.partition("=")
    for line in (assignment, f"{key}='{value}'"):
        try:
            return tomllib.loads(line)
        except tomllib.TOMLDecodeError:
            continue
    raise SetupError(f"--with takes name=value, not {assignment}")
