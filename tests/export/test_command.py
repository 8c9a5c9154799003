import subprocess
import sys

import pytest

from finevents.cli.main import BAD_SETUP, run
from finevents.inference.bundle import Bundle
from tests.support.tiny_bundle import write_tiny_bundle


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    return [write_tiny_bundle(tmp_path_factory.mktemp("tiny"), seed) for seed in (0, 1)]


def export(bundle, out, *flags):
    return run(["export", "--models", str(bundle.folder), "--out", str(out), *flags])


def export_without(package, bundle, out):
    code = (
        f"import sys; sys.modules['{package}'] = None; from finevents.__main__ import main; main()"
    )
    arguments = ["export", "--target=gpu", "--models", bundle.folder, "--out", out]
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_gpu_repository_needs_no_torch_and_turns_back_into_the_cpu_one(bundles, tmp_path):
    result = export_without("torch", bundles[0], tmp_path / "gpu")
    assert result.returncode == 0, result.stderr
    assert "KIND_GPU" in (tmp_path / "gpu" / "encoder" / "config.pbtxt").read_text()
    assert export(Bundle.load(tmp_path / "gpu"), tmp_path / "cpu", "--instances=1") == 0
    assert contents(tmp_path / "cpu") == contents(bundles[0].folder)


def test_a_missing_extra_is_named(bundles, tmp_path):
    result = export_without("onnx", bundles[0], tmp_path)
    assert result.returncode == BAD_SETUP
    assert "`export` extra" in result.stderr


def test_versions_add_up_until_they_are_pruned(bundles, tmp_path):
    old, new = bundles
    assert export(old, tmp_path) == export(new, tmp_path) == 0
    assert len(list(tmp_path.glob("*/*/model.onnx"))) == 4
    assert export(new, tmp_path, "--prune", "--instances=1") == 0
    assert contents(tmp_path) == contents(new.folder)


def test_versions_that_cannot_share_a_configuration_change_nothing(bundles, tmp_path, capsys):
    old, new = bundles
    export(old, tmp_path)
    before = contents(tmp_path)
    assert export(new, tmp_path, "--target=gpu") == BAD_SETUP
    assert "new folder" in capsys.readouterr().err
    assert contents(tmp_path) == before

    config = tmp_path / "encoder" / "config.pbtxt"
    config.write_text(config.read_text().replace("512]", "256]"))
    assert export(new, tmp_path) == BAD_SETUP
    assert export(new, tmp_path, "--prune") == 0
