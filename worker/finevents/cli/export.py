"""`finevents export`: a bundle's Triton model repository for the CPU or a GPU."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from finevents.cli import options
from finevents.cli.output import print_table
from finevents.errors import SetupError
from finevents.inference.bundle import Bundle
from finevents.settings import load_settings

app = typer.Typer(add_completion=False)


class Target(StrEnum):
    cpu = "cpu"
    gpu = "gpu"


@app.command()
def export(
    out: Annotated[
        Path,
        typer.Option(
            help="The folder to write. Versions that it already holds stay, for a rollout.",
            metavar="DIR",
            file_okay=False,
        ),
    ],
    target: Annotated[Target, typer.Option(help="int8 for cpu, fp16 for gpu.")] = Target.cpu,
    instances: Annotated[
        int, typer.Option(min=1, help="Copies of each model; on a CPU, each uses one core.")
    ] = 2,
    prune: Annotated[
        bool, typer.Option("--prune", help="Delete the models' other versions from the folder.")
    ] = False,
    models: options.Models = None,
) -> None:
    """Write a Triton model repository, which is also a complete bundle."""
    try:
        from finevents_training.export import write_repository
    except ModuleNotFoundError as error:
        raise SetupError(
            f"export needs {error.name}: install finevents with the `export` extra"
        ) from error

    bundle = Bundle.load(load_settings(models=models).models)
    write_repository(bundle, target.value, out, instances, prune=prune)
    written = Bundle.load(out)
    print_table(
        ["model", "version", "graph"],
        [(model.name, model.version, written.graph(model)) for model in written.manifest.models],
    )
