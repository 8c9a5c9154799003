"""Writes a bundle's Triton model repository for one kind of hardware."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Literal

import onnx

from finevents.errors import SetupError
from finevents.inference.bundle import CATALOGUE, MANIFEST, Bundle, ModelSpec
from finevents_training.export.config import interface, model_config
from finevents_training.export.graphs import halve_on_disk, load_weights
from finevents_training.export.int8 import match_int8, quantise

Target = Literal["cpu", "gpu"]


def write_repository(
    bundle: Bundle, target: Target, out: Path, instances: int = 2, *, prune: bool = False
) -> None:
    """Makes `out` a complete bundle; it may be the bundle's own folder.

    Unless pruned, versions that `out` already holds stay, so that running workers keep theirs.
    """
    written = replace(bundle, folder=out)
    exports = []
    for model in bundle.manifest.models:
        graph = served_graph(bundle, model, target)
        config = model_config(model.name, graph.graph, gpu=target == "gpu", instances=instances)
        path = out / model.name / "config.pbtxt"
        shared = not prune and path.exists() and _other_versions(written, model)
        if shared and interface(path.read_text(encoding="utf-8")) != interface(config):
            raise SetupError(
                f"{path.parent} holds versions for other hardware or with other outputs, and Triton"
                " has one configuration for all of them: export to a new folder, or add --prune"
            )
        exports.append((model, graph, path, config))
    for model, graph, path, config in exports:
        written.graph(model).parent.mkdir(parents=True, exist_ok=True)
        onnx.save(graph, written.graph(model))
        path.write_text(config, encoding="utf-8")
        for version in _other_versions(written, model) if prune else ():
            shutil.rmtree(version)
    if not out.samefile(bundle.folder):
        _copy_sources(bundle, out)


def served_graph(bundle: Bundle, model: ModelSpec, target: Target) -> onnx.ModelProto:
    if not bundle.weights(model).is_file():
        raise SetupError(f"{bundle.folder} cannot be exported: {model.name} has no weights.onnx")
    graph = load_weights(bundle.weights(model))
    if target == "gpu":
        from finevents_training.export.fp16 import to_half  # slow to import

        match_int8(graph)
        return to_half(graph)
    quantise(graph)
    halve_on_disk(graph.graph)
    return graph


def _other_versions(bundle: Bundle, model: ModelSpec) -> list[Path]:
    graphs = set((bundle.folder / model.name).glob("*/model.onnx")) - {bundle.graph(model)}
    return [graph.parent for graph in graphs if graph.parent.name.isdigit()]


def _copy_sources(bundle: Bundle, out: Path) -> None:
    files = [
        path
        for model in bundle.manifest.models
        for path in (bundle.folder / model.name).iterdir()
        if path.is_file() and path.name != "config.pbtxt"
    ]
    for path in (*files, bundle.folder / CATALOGUE, bundle.folder / MANIFEST):
        shutil.copyfile(path, out / path.relative_to(bundle.folder))
