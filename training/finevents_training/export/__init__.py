"""From a torch module to the graphs that are served.

`write_model` and `write_module` trace with torch. All the rest needs only onnx, so that a bundle
can be exported for other hardware where torch is not installed.
"""

from finevents_training.export.repository import Target, write_repository
from finevents_training.export.tracing import write_model, write_module

__all__ = ["Target", "write_model", "write_module", "write_repository"]
