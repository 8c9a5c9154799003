"""Time and memory for a document ten times longer, up to the limit.

python -m benchmarks.extraction_length announcements.jsonl

A long document is compared with the mean of its own ten parts, so both hold the same work. Each
size runs in a fresh process. The prose is the files' items end to end; the tables are fictional.
"""

import multiprocessing
import random
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle

import psutil

from benchmarks.measuring import Timing, load, new_extractor, parser, timed
from finevents import News
from finevents.cli.bench import peak_megabytes
from finevents.cli.output import print_table

_OPENING = "澄川科技股份有限公司关于股东股份质押的公告\n本次股份质押的基本情况如下：\n"
_HEADER = ("股东名称", "质押股数（股）", "质押起始日", "质权人", "占其所持股份比例")
_SYLLABLES = "远岫青禾岚峰沧澜云栖松涛明泽瑞霖景曜星原柏晟"


def table_rows() -> Iterator[tuple[str, ...]]:
    draw = random.Random(0)
    yield _HEADER
    while True:
        holder, bank = ("".join(draw.sample(_SYLLABLES, 3)) for _ in range(2))
        day = f"2023年{draw.randint(1, 12)}月{draw.randint(1, 28)}日"
        shares, share = draw.randrange(10**5, 10**8), draw.uniform(1, 99)
        yield f"{holder}投资有限公司", f"{shares:,}", day, f"{bank}银行", f"{share:.2f}%"


def tenths(pieces: Iterator[str], size: int) -> list[str]:
    """Ten texts of whole pieces that stay under `size` together; only a huge piece is cut."""
    parts, part = list[str](), ""
    room = size // 10 - 100  # for the opening and the table's tags
    while len(parts) < 10:
        piece = next(pieces)[:room]
        if len(part) + len(piece) > room:
            parts.append(part)
            part = ""
        part += piece
    return parts


def measure(texts: list[str]) -> tuple[Timing, float, float, int]:
    """The timing of all texts, peak and added megabytes, and the events."""
    with new_extractor() as extractor:
        extractor.extract(texts[0][:1000])
        before = psutil.Process().memory_info().rss / 1e6
        events: list[int] = []
        timing = timed(
            lambda: events.extend(len(extractor.extract(News(id="long", text=t))) for t in texts)
        )
    return timing, peak_megabytes(), peak_megabytes() - before, sum(events)


def main() -> None:
    wanted = parser(__doc__, characters=1_000_000).parse_args()
    prose = [
        f"{n.text or n.title}\n" for file in wanted.files for n in load(file, wanted.characters)
    ]
    kinds = {
        "prose": ("{}", cycle(prose)),
        "table, plain": (_OPENING + "{}", (" ".join(row) + "\n" for row in table_rows())),
        "table, HTML": (
            _OPENING + "<table>{}</table>",
            ("<tr><td>" + "</td><td>".join(row) + "</td></tr>" for row in table_rows()),
        ),
    }
    rows = []
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        for kind, (frame, pieces) in kinds.items():
            for size in (wanted.characters // 10, wanted.characters):
                parts = tenths(pieces, size)
                whole = frame.format("".join(parts))
                short = pool.submit(measure, [frame.format(part) for part in parts]).result()
                (seconds, cpu), peak, added, events = pool.submit(measure, [whole]).result()
                rows.append(
                    (
                        *(kind, f"{len(whole):,}", events),
                        f"{seconds:.2f} ({10 * seconds / short[0].seconds:.1f}x)",
                        f"{cpu:.2f} ({10 * cpu / short[0].cpu_seconds:.1f}x)",
                        f"{peak:.0f} ({peak / short[1]:.1f}x)",
                        f"{added:.0f}",
                    )
                )
    print("In brackets: against a document of a tenth of the length.")
    print_table(["", "length", "events", "seconds", "CPU s", "peak MB", "added MB"], rows)


if __name__ == "__main__":
    main()
