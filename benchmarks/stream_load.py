"""The time until a row can be queried, against load, for the worker and a Quix Streams app.

python -m venv .venv/quix && .venv/quix/bin/pip install -e . "quixstreams[postgresql]"
python -m benchmarks.stream_load flashes.jsonl --quix .venv/quix/bin/python --plot latency.svg

Quix writes to its sink at checkpoints, so it runs twice: with one after every message, which its
documentation gives as the shortest, and with one every 50 ms. Ratios take the better of the two.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import stream_rig
from benchmarks.measuring import describe, load, new_extractor, parser
from benchmarks.stream_rig import Rig, Workload
from finevents.cli.output import print_table

_OURS = "finevents"
_CHECKPOINTS = {"Quix, every message": 0, "Quix, every 50 ms": 0.05}
_PLOTTED_LOADS = (0.1, 0.3, 0.5, 0.7, 0.9)

Curve = list[tuple[float, float, float]]  # items a second; median and 99th percentile in ms


def percentiles(rig: Rig, rate: float, seconds: float) -> tuple[float, float]:
    median, tail = 1000 * np.percentile(rig.seconds_until_stored(rate, seconds), [50, 99])
    return median, tail


def plot(curves: dict[str, Curve], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import ScalarFormatter

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for number, (name, curve) in enumerate(curves.items()):
        rates, medians, tails = zip(*curve, strict=True)
        axes.plot(rates, medians, f"C{number}o-", label=f"{name}: median")
        axes.plot(rates, tails, f"C{number}^--", label=f"{name}: 99th percentile")
    axes.set(xlabel="items a second", ylabel="ms until a row can be queried", yscale="log")
    axes.yaxis.set_major_formatter(ScalarFormatter())
    axes.grid(alpha=0.3, which="both")
    figure.legend(loc="outside lower center", ncols=len(curves), fontsize="x-small")
    figure.savefig(path)


def main() -> None:
    arguments = parser(__doc__, characters=300_000)
    arguments.add_argument("--quix", type=Path, help="a Python that has Quix Streams")
    arguments.add_argument("--plot", type=Path, help="also measure five loads, and draw them here")
    arguments.add_argument("--seconds", type=float, default=6, help="at each load")
    wanted = arguments.parse_args()
    items = [item for file in wanted.files for item in load(file, wanted.characters)]
    with new_extractor() as extractor:
        workload = Workload.of(items, extractor)
    services: dict[str, Callable[[], AbstractContextManager[Rig]]] = {
        _OURS: partial(stream_rig.worker, workload)
    }
    for name, interval in _CHECKPOINTS.items() if wanted.quix else ():
        services[name] = partial(stream_rig.quix, workload, wanted.quix, interval)

    most, curves = {}, {}
    for name, start in services.items():
        with start() as rig:
            most[name] = rig.drain()
    rivals = [name for name in services if name != _OURS]
    half = max(most[name] for name in rivals or services) / 2  # the same load for all
    at_half = {}
    for name, start in services.items():
        with start() as rig:
            at_half[name] = percentiles(rig, half, wanted.seconds)
            rates = [share * most[name] for share in _PLOTTED_LOADS if wanted.plot]
            curves[name] = [(rate, *percentiles(rig, rate, wanted.seconds)) for rate in rates]

    print(f"{describe(wanted.files[0], items)}; latency at {half:,.0f} items/s")
    print_table(
        ["", "most items/s", "median ms", "99th percentile ms"],
        [(name, f"{most[name]:,.0f}", *(f"{ms:.1f}" for ms in at_half[name])) for name in services],
    )
    if rivals:
        tail = at_half[_OURS][1] / min(at_half[name][1] for name in rivals)
        print(
            f"against Quix: throughput {most[_OURS] / half / 2:.2f}x, 99th percentile {tail:.2f}x"
        )
    if wanted.plot:
        plot(curves, wanted.plot)


if __name__ == "__main__":
    main()
