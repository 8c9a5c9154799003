"""Triton and the GPU graphs against extraction in the process: speed, and the same events?

python -m benchmarks.extraction_triton announcements.jsonl flashes.jsonl [--triton-url HOST:PORT]

Without a URL it starts the tests' Triton, where Python stands in for the native backend, on the
same cores. The fp16 graphs run wherever the in-process backend puts them, which needs no GPU.
"""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.agreement import agreement, facts, quotes
from benchmarks.measuring import bare_extraction, describe, load, new_extractor, parser
from finevents.cli.bench import latency
from finevents.cli.output import print_table
from finevents.inference.local import usable_cores
from finevents_training.export import write_repository
from tests.support.triton import TritonServer


def main() -> None:
    arguments = parser(__doc__, characters=200_000)
    arguments.add_argument("--triton-url", help="a server that already has the bundle")
    wanted = arguments.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        local = stack.enter_context(new_extractor())
        write_repository(local.bundle, "gpu", folder / "gpu")
        if not (url := wanted.triton_url):
            write_repository(local.bundle, "cpu", folder / "cpu", usable_cores())
            url = stack.enter_context(TritonServer(folder / "cpu")).url
        extractors = {
            "in process": local,
            "Triton": stack.enter_context(new_extractor(triton_url=url)),
            "fp16 graphs": stack.enter_context(new_extractor(models=folder / "gpu")),
        }
        for file in wanted.files:
            items, rows = load(file, wanted.characters), []
            expected = list(local.extract_many(items))
            speeds = {name: bare_extraction(each, items, 1) for name, each in extractors.items()}
            for name, extractor in extractors.items():
                seconds, cpu_seconds = speeds[name]
                found = list(extractor.extract_many(items))
                rows.append(
                    (
                        name,
                        f"{len(items) / seconds:,.0f} ({speeds['in process'][0] / seconds:.2f}x)",
                        f"{cpu_seconds:.2f}",
                        latency(extractor, items, 2, lambda _: None)["latency_p50_ms"],
                        *(f"{agreement(expected, found, by):.2%}" for by in (facts, quotes)),
                    )
                )
            print(f"{describe(file, items)}, {len(expected):,} events")
            print_table(
                ["", "items/s", "worker's CPU s", "ms alone", "same facts", "and quotes"], rows
            )


if __name__ == "__main__":
    main()
