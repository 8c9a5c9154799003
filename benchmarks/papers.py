"""The two papers' comparisons, trained side by side on one machine.

    python -m benchmarks.papers --data DIR --out DIR --jobs 7

DIR holds the sets `ccks` and `fewfc`. Each row is a bundled recipe with a smaller budget, scored on
dev through the product's decoders. Its figures are appended to results.jsonl as it finishes.
"""

import argparse
import json
import multiprocessing
import os
import time
import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from multiprocessing.connection import wait
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any

import torch

from finevents.catalogue import Catalogue
from finevents_training.data.labelled import LabelledEvent, LabelledSet, read_sets
from finevents_training.detector import DetectorRecipe, DetectorTask
from finevents_training.loop import Schedule, Task, train
from finevents_training.recipe import load_recipe
from finevents_training.scoring import METRICS, Counts, Scores
from finevents_training.tagger import TaggerRecipe, TaggerTask

Figures = dict[str, Any]
WHOLE_BATCHES = {"batch_tokens": 1 << 15}
# A few hundred steps need higher rates than the papers' thousands.
RATES = {"encoder_learning_rate": 1.5e-4, "learning_rate": 5e-4}


@dataclass(frozen=True)
class Row:
    name: str
    recipe: str
    set: str
    steps: int
    ends_by: float  # the share of --seconds by which its training has to be over
    changes: dict[str, Any]
    detector: "Row | None" = None  # trained first, so that the row is also scored end to end
    alone: bool = False  # has the device to itself


def rows(chinese: str, multilingual: str, layers: int) -> Iterator[Row]:
    """The most important first."""

    def detector(name: str, ends_by: float) -> Row:
        changes = {"embeddings": chinese, "learning_rate": 4e-3}
        return Row(name, name, "ccks", 200, ends_by, changes)

    piee = {
        "encoder": chinese,
        "layers": layers,
        "batch_size": 32,
        "negatives": 0.5,
        "encoder_learning_rate": 3e-4,
        "learning_rate": 1.5e-3,
        **WHOLE_BATCHES,
    }
    full = piee | RATES | {"layers": None, "encoder_learning_rate": 8e-5}
    gate = replace(detector("piee-detector-cnn-max", 0.14), steps=150)
    yield Row("full-depth", "piee-biaffine", "ccks", 750, 0.29, full, gate, alone=True)
    for name in (f"piee-{h}{p}" for h in ("biaffine", "crf", "mrc") for p in ("", "-no-prior")):
        yield Row(name, name, "ccks", 450, 0.61, piee)
    yield Row("multilingual", "piee-biaffine", "ccks", 450, 0.61, piee | {"encoder": multilingual})
    ablations = (f"multicnn-no-{part}" for part in ("convolutions", "crf", "agreement"))
    joint = {"encoder": chinese, "layers": layers, "batch_size": 64, **RATES, **WHOLE_BATCHES}
    for name in ("multicnn", *ablations, "bert-bilstm-crf", "bert-idcnn-crf"):
        yield Row(name, name, "fewfc", 500, 0.82, joint)
    for name in ("bilstm-crf", "idcnn-crf"):
        yield Row(
            name,
            name,
            "fewfc",
            500,
            0.88,
            {"embeddings": chinese, "batch_size": 64, **WHOLE_BATCHES},
        )
    for name in (
        f"piee-detector-{e}-{p}" for e in ("bilstm", "cnn") for p in ("max", "att", "one")
    ):
        yield detector(name, 0.94)


@dataclass
class Experiment:
    """What the rows' processes share. Each is spawned: CUDA does not survive a fork."""

    options: argparse.Namespace
    started: float

    @property
    def left(self) -> float:
        return float(self.options.seconds - (time.time() - self.started))

    def run_all(self, waiting: list[Row]) -> None:
        """A process for each row, so that a crash costs that row alone. Twice as many are alive as
        may train, so that the next rows have loaded everything when their turn comes."""
        context, jobs = multiprocessing.get_context("spawn"), self.options.jobs
        alive: dict[Any, tuple[Row, Any, Event]] = {}
        while (waiting or alive) and self.left > 0:
            while waiting and len(alive) < 2 * jobs:
                row, turn = waiting.pop(0), context.Event()
                process = context.Process(target=self.run, args=[row, turn])
                process.start()
                alive[process.sentinel] = row, process, turn
            for row, _, turn in list(alive.values())[:jobs]:
                turn.set()
                if row.alone:
                    break
            for ended in set(wait(list(alive), self.left)) & alive.keys():
                row, process, _ = alive.pop(ended)
                process.join()
                if process.exitcode:
                    self.record(row, {"error": f"exit status {process.exitcode}"})
        for row, process, _ in alive.values():
            process.kill()
            waiting.append(row)
        for row in waiting:
            self.record(row, {"error": "out of time"})

    def run(self, row: Row, turn: Event) -> None:
        torch.set_num_threads(self.options.threads)
        try:
            trial = Trial(self, row.set, turn)
            is_detector = row.recipe.startswith("piee-detector")
            self.record(row, trial.detect(row)[1] if is_detector else trial.extract(row))
        except Exception:
            self.record(row, {"error": traceback.format_exc()})

    def record(self, row: Row, figures: Figures) -> None:
        line = {"row": row.name, "finished_at": round(time.time() - self.started), **figures}
        with (self.options.out / "results.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")
        print(row.name, figures.get("error") or figures["score"], flush=True)


class Trial:
    """Trains and scores in one row's process."""

    def __init__(self, experiment: Experiment, set_name: str, turn: Event) -> None:
        self.experiment, self.options, self.turn = experiment, experiment.options, turn
        self.catalogue, limit = Catalogue.default(), self.options.limit
        (whole,) = read_sets(self.options.data, self.catalogue, [set_name])
        self.labelled = replace(whole, train=whole.train[:limit], dev=whole.dev[:limit])

    def recipe(self, row: Row) -> Any:
        torch.manual_seed(self.options.seed)
        smaller = {"batch_size": self.options.batch_size} if self.options.batch_size else {}
        return load_recipe(row.recipe, row.changes | smaller)

    def train(self, row: Row, task: Task) -> tuple[Schedule, Figures]:
        """The last weights are kept, so that dev chooses nothing. A row that would miss its time
        runs its schedule faster, and its figures show how many steps it made."""
        task.module.to(Schedule(steps=1).torch_device())  # starts CUDA while the row waits
        self.turn.wait()
        seconds = max(self.experiment.left - (1 - row.ends_by) * self.options.seconds, 8)
        steps = max(round(row.steps * self.options.scale), 1)
        seed = self.options.seed
        schedule = Schedule(
            steps=steps,
            minutes=seconds / 60,
            warm_up=0.1,
            evaluations=0,
            seed=seed,
            mixed_precision=self.options.bf16,
        )
        outcome = train(task, schedule, label=row.name)
        figures = {"steps": outcome.steps, "of": steps, "seconds": round(outcome.seconds, 1)}
        return schedule, figures | {"device": _device_name(schedule.torch_device())}

    def detect(self, row: Row) -> tuple[list[dict[str, float]], Figures]:
        """Each dev document's likeliest type, as the paper has it, and how often that is right."""
        recipe: DetectorRecipe = self.recipe(row)
        labelled = self.labelled
        task = DetectorTask(recipe, [labelled], self.catalogue)
        schedule, figures = self.train(row, task)
        with schedule.autocast():
            found = [max(each, key=each.__getitem__) for each in task.predict(labelled.dev)]
        right = sum(
            doc.events[0].type == name for doc, name in zip(labelled.dev, found, strict=True)
        )
        return [{name: 1.0} for name in found], figures | {"score": right / len(found)}

    def extract(self, row: Row) -> Figures:
        detected = self.detect(row.detector) if row.detector else None
        recipe: TaggerRecipe = self.recipe(row)
        labelled = self.labelled
        task = TaggerTask(recipe, [labelled], self.catalogue)
        schedule, figures = self.train(row, task)
        figures["rows"] = [len(task.batches.positive), len(task.batches.negative)]
        with schedule.autocast():
            given_type = list(task.predict(labelled.dev))
            figures |= _scored(labelled, given_type)
            if detected:
                # Only a document that the detector gets wrong has to be read again.
                end_to_end = [
                    events
                    if types.keys() == {event.type for event in document.events}
                    else next(task.predict([document], [types]))
                    for document, events, types in zip(
                        labelled.dev, given_type, detected[0], strict=True
                    )
                ]
                figures |= {"detector": detected[1], "end_to_end": _scored(labelled, end_to_end)}
        return figures


def _scored(labelled: LabelledSet, predicted: Iterable[Sequence[LabelledEvent]]) -> Figures:
    lenient, strict = Scores(labelled.scope), Scores(labelled.scope, strict=True)
    for document, events in zip(labelled.dev, predicted, strict=True):
        lenient.add(document, events)
        strict.add(document, events)
    return {
        "score": round(lenient.total().f1, 4),
        **{metric: _rounded(lenient.total(metric)) for metric in METRICS},
        **{f"strict_{metric}": _rounded(strict.total(metric)) for metric in METRICS},
        "by_type": {name: _rounded(counts) for name, counts in lenient.by_type["record"].items()},
    }


def _rounded(counts: Counts) -> list[float]:
    return [round(value, 4) for value in (counts.precision, counts.recall, counts.f1)]


def _device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"


def table(results: Path) -> Iterator[str]:
    """Markdown. A detector's score is its accuracy, and an extractor's its record F1."""
    yield "| row | steps | seconds | score | P | R | strict | argument F1 |"
    yield "|---" * 8 + "|"
    for row in map(json.loads, results.read_text(encoding="utf-8").splitlines()):
        for suffix, part in (("", row), (", end to end", row.get("end_to_end", {}))):
            if "score" in part:
                figures = [part["score"], *part.get("record", [])[:2]]
                figures += [part[key][2] for key in ("strict_record", "argument") if key in part]
                cells = [row["row"] + suffix, row["steps"], round(row["seconds"])]
                cells += [f"{figure:.3f}" for figure in figures] + [""] * (5 - len(figures))
                yield f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True)
    add("--out", type=Path, required=True)
    add("--chinese", default="google-bert/bert-base-chinese", help="a name or a folder")
    add("--multilingual", default="google-bert/bert-base-multilingual-cased")
    add("--jobs", type=int, default=7, help="rows that run at once")
    add("--threads", type=int, default=1, help="for each row")
    add("--seconds", type=float, default=86400, help="for everything")
    add("--scale", type=float, default=1, help="multiplies every row's steps")
    add("--layers", type=int, default=4, help="of the encoder, in all rows but the first")
    add("--bf16", action="store_const", const=True, help="on a CPU too")
    add("--seed", type=int, default=1)
    add("--only", nargs="+", help="the names of the rows to run")
    add("--limit", type=int, help="for a trial: documents of each part of a set")
    add("--batch-size", type=int, help="instead of each row's own")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    every = rows(options.chinese, options.multilingual, options.layers)
    chosen = [row for row in every if not options.only or row.name in options.only]
    Experiment(options, time.time()).run_all(chosen)
    print(*table(options.out / "results.jsonl"), sep="\n")


if __name__ == "__main__":
    main()
