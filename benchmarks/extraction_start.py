"""From starting `finevents extract` to its first event, against the least that could do it.

python -m benchmarks.extraction_start flashes.jsonl

The baseline imports onnxruntime and pydantic, and loads the bundle's graphs.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import load, new_extractor, parser
from finevents.intake import write_message

_BARE = """
import sys, onnxruntime
from pydantic import BaseModel
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
for path in sys.argv[1:]:
    onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
print("loaded", flush=True)
"""
_RUNS = 9


def seconds_to_first_line(command: list[str | Path]) -> float:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        line = process.stdout.readline()
        elapsed = time.perf_counter() - started
        process.communicate()
    if process.returncode or not line:
        raise SystemExit(f"{command} failed")
    return elapsed


def main() -> None:
    wanted = parser(__doc__, characters=100_000).parse_args()
    with new_extractor() as extractor, tempfile.TemporaryDirectory() as folder:
        items = (item for file in wanted.files for item in load(file, wanted.characters))
        news = Path(folder, "news.jsonl")
        news.write_bytes(write_message(next(filter(extractor.extract, items))))
        bundle = extractor.bundle
        graphs = [bundle.graph(model) for model in bundle.manifest.models]
        graphs += filter(Path.exists, map(bundle.linker, bundle.manifest.extractors))
        pairs = [
            (
                seconds_to_first_line([sys.executable, "-m", "finevents", "extract", news]),
                seconds_to_first_line([sys.executable, "-c", _BARE, *graphs]),
            )
            for _ in range(_RUNS)
        ]
    ours, bare = map(statistics.median, zip(*pairs, strict=True))
    print(f"first event after {ours:.3f} s, bare load {bare:.3f} s: {ours / bare:.2f} times")


if __name__ == "__main__":
    main()
