"""Labelled training documents rendered from templates; `syntax` describes the template language."""

from finevents_training.synthetic.library import Genre, generate
from finevents_training.synthetic.names import Names
from finevents_training.synthetic.syntax import TemplateError

__all__ = ["Genre", "Names", "TemplateError", "generate"]
