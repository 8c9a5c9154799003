"""Writes a bundle's Triton model repository for one kind of hardware."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Literal

import onnx

from finevents.errors import SetupError
from finevents.inference.bundle import CATALOGUE, MANIFEST, Bundle, ModelSpec
from finevents_training.export.config import model_config
from finevents_training.export.graphs import halve_on_disk, load_weights
from finevents_training.export.int8 import quantise

Target = Literal["cpu", "gpu"]


def write_repository(bundle: Bundle, target: Target, out: Path, instances: int = 2) -> None:
    """Makes `out` a complete bundle; it may be the bundle's own folder.

    Versions that `out` already holds stay, so that running workers keep their models.
    """
    written = replace(bundle, folder=out)
    for model in bundle.manifest.models:
        graph = served_graph(bundle, model, target)
        written.graph(model).parent.mkdir(parents=True, exist_ok=True)
        onnx.save(graph, written.graph(model))
        config = model_config(model.name, graph.graph, gpu=target == "gpu", instances=instances)
        (out / model.name / "config.pbtxt").write_text(config, encoding="utf-8")
    if not out.samefile(bundle.folder):
        _copy_sources(bundle, out)


def served_graph(bundle: Bundle, model: ModelSpec, target: Target) -> onnx.ModelProto:
    if not bundle.weights(model).is_file():
        raise SetupError(f"{bundle.folder} cannot be exported: {model.name} has no weights.onnx")
    graph = load_weights(bundle.weights(model))
    if target == "gpu":
        from finevents_training.export.fp16 import to_half  # slow to import

        return to_half(graph)
    quantise(graph)
    halve_on_disk(graph.graph)
    return graph


def _copy_sources(bundle: Bundle, out: Path) -> None:
    files = [
        path
        for model in bundle.manifest.models
        for path in (bundle.folder / model.name).iterdir()
        if path.is_file() and path.name != "config.pbtxt"
    ]
    for path in (*files, bundle.folder / CATALOGUE, bundle.folder / MANIFEST):
        shutil.copyfile(path, out / path.relative_to(bundle.folder))
