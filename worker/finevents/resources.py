"""Folders that a wheel carries inside the package and a checkout keeps at its top."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "triton_models").is_dir() else _PACKAGE.parent.parent

DEFAULT_BUNDLE = _ROOT / "triton_models"
MIGRATIONS = _ROOT / "migrations"
RECIPES = _ROOT / "training" / "recipes"
SAMPLE_NEWS = _PACKAGE / "demo" / "news.jsonl"
