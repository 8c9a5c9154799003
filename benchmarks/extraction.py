"""Whole extraction against one batched BERT-base pass over the same text, for each file.

python -m benchmarks.extraction announcements.jsonl flashes.jsonl

The baseline gets every advantage: no tokenising, no mask, no decoding, windows that do not overlap,
batches of like length, and one token for a whole run of digits or Latin letters. Its weights are
random, which changes no timing. It runs on an even sample of its batches and is scaled by tokens.
"""

import re
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from transformers import BertConfig, BertModel

from benchmarks.measuring import (
    Timing,
    bare_extraction,
    describe,
    load,
    new_extractor,
    parser,
    timed,
)
from finevents import News
from finevents.cli.output import print_table
from finevents.inference.local import usable_cores
from finevents.inference.vocabulary import Tokens, Vocabulary
from finevents.text.document import Document
from finevents_training.export import write_model
from finevents_training.export.graphs import load_weights, open_session
from finevents_training.export.int8 import quantise

CHINESE_VOCABULARY = 21_128
WINDOW = 510
BATCH_TOKENS = 2048
_TOKEN = re.compile(r"[A-Za-z0-9]+|\S")


class BertBase(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        config = BertConfig(vocab_size=CHINESE_VOCABULARY)
        self.bert = BertModel(config, add_pooling_layer=False)

    def forward(self, tokens: torch.Tensor) -> tuple[torch.Tensor]:
        return (self.bert(input_ids=tokens.long()).last_hidden_state,)


def bert_batches(items: Sequence[News]) -> list[Tokens]:
    lengths: list[int] = []
    for item in items:
        full, rest = divmod(len(_TOKEN.findall(Document(item.text, item.title).text)), WINDOW)
        lengths += [WINDOW + 2] * full + [rest + 2] * bool(rest)
    lengths.sort()
    random, batches = np.random.default_rng(0), []
    while lengths:
        rows = [lengths.pop() for _ in range(min(BATCH_TOKENS // lengths[-1], len(lengths)))]
        shape = len(rows), round(sum(rows) / len(rows))  # as if padding were free
        batches.append(random.integers(CHINESE_VOCABULARY, size=shape, dtype=np.int32))
    return batches


def baselines() -> dict[str, Callable[[Tokens], object]]:
    module = BertBase().eval()
    examples = [np.arange(length, dtype=np.int32) for length in (16, 32)]
    with tempfile.TemporaryDirectory() as folder:
        write_model(Path(folder), "bert", module, examples, ["states"], Vocabulary(""))
        graph = load_weights(Path(folder, "bert", "weights.onnx"))
    quantise(graph)
    session = open_session(graph)
    torch.set_num_threads(usable_cores())
    in_torch = torch.inference_mode()(module)
    return {
        "BERT-base fp32, torch": lambda tokens: in_torch(torch.from_numpy(tokens)),
        "BERT-base int8, ONNX Runtime": lambda tokens: session.run(None, {"tokens": tokens}),
    }


def one_pass(run: Callable[[Tokens], object], batches: list[Tokens], most: int) -> Timing:
    count = min(most, len(batches))
    sample = [batches[int((at + 0.5) * len(batches) / count)] for at in range(count)]
    run(sample[0][:1])
    scale = sum(batch.size for batch in batches) / sum(batch.size for batch in sample)
    seconds, cpu_seconds = np.sum([timed(partial(run, batch)) for batch in sample], axis=0)
    return Timing(seconds * scale, cpu_seconds * scale)


def main() -> None:
    arguments = parser(__doc__, characters=300_000)
    arguments.add_argument("--bert-batches", type=int, default=6, help="how many are run")
    wanted = arguments.parse_args()
    runs = baselines()
    with new_extractor() as extractor:
        for file in wanted.files:
            items = load(file, wanted.characters)
            batches = bert_batches(items)
            ours = bare_extraction(extractor, items)
            timings = {
                name: one_pass(run, batches, wanted.bert_batches) for name, run in runs.items()
            }
            tokens = sum(batch.size for batch in batches)
            print(f"{describe(file, items)}, {tokens:,} BERT tokens, {usable_cores()} cores")
            print_table(
                ["", "seconds", "times ours", "CPU seconds", "times ours"],
                [
                    (name, *(f"{x:.2f}" for x in (wall, wall / ours[0], cpu, cpu / ours[1])))
                    for name, (wall, cpu) in {"finevents": ours, **timings}.items()
                ],
            )


if __name__ == "__main__":
    main()
