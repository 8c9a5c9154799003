"""The one training loop. What is trained, and on what, is a `Task`."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, Self

import torch
from pydantic import BaseModel, Field, model_validator
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from finevents.errors import SetupError

Batch = dict[str, Any]  # tensors go to the device; anything else is passed as it is
BatchStream = Callable[[int], Iterator[Batch]]


class Task(Protocol):
    @property
    def module(self) -> nn.Module:
        """Everything that is trained. The loop moves it to the device and leaves it there."""

    @property
    def batches(self) -> BatchStream:
        """From a seed, an endless stream. Each loader process calls it with a seed of its own,
        so it must not touch the module."""

    def parameter_groups(self) -> list[dict[str, Any]]:
        """As for a torch optimiser, each with its peak `lr`. AdamW trains them, but for groups
        of matrices that set `muon`, with which a new network learns in far fewer steps."""

    def loss(self, batch: Batch) -> Tensor:
        """Called in train mode under autocast. Should not wait for the device."""

    def score(self) -> float | None:
        """On dev, higher is better; None without dev data. Called in eval mode under autocast."""


class Schedule(BaseModel, frozen=True, extra="forbid"):
    """A recipe's `[training]` table. With both budgets, the one that runs out first rules."""

    steps: int | None = Field(None, ge=1)
    minutes: float | None = Field(None, gt=0)  # of wall time, evaluations included
    warm_up: float = Field(0.06, ge=0, lt=1)  # share of the budget; then a linear decay to 0
    weight_decay: float = Field(0.01, ge=0)
    clip: float = Field(1.0, gt=0)
    evaluations: int = Field(10, ge=0)  # evenly spaced, the last at the end; each is saved
    patience: int = Field(4, ge=1)  # evaluations without a better score before stopping
    seed: int = Field(1, ge=0)
    workers: int = Field(0, ge=0)  # processes that make batches
    mixed_precision: bool | None = None  # bf16; unset: on a GPU that has it
    device: str | None = None  # unset: CUDA when present

    @model_validator(mode="after")
    def _check_budget(self) -> Self:
        if not self.steps and not self.minutes:
            raise ValueError("needs steps or minutes")
        return self

    def limited_to(self, steps: int) -> "Schedule":
        """With fewer evaluations too, or a short trial would do little else."""
        if self.steps and self.steps <= steps:
            return self
        evaluations = min(self.evaluations, math.ceil(steps / 100))
        return self.model_copy(update={"steps": steps, "evaluations": evaluations})

    def spent(self, steps: float, seconds: float) -> float:
        return max(steps / (self.steps or math.inf), seconds / 60 / (self.minutes or math.inf))

    def rate(self, spent: float) -> float:
        if spent < self.warm_up:
            return spent / self.warm_up
        return max(1 - spent, 0) / (1 - self.warm_up)

    def torch_device(self) -> torch.device:
        return torch.device(self.device or ("cuda" if torch.cuda.is_available() else "cpu"))

    def autocast(self) -> torch.autocast:
        kind, enabled = self.torch_device().type, self.mixed_precision
        if enabled is None:
            enabled = kind == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast(kind, torch.bfloat16, enabled)


@dataclass
class Outcome:
    steps: int = 0
    seconds: float = 0
    scores: list[float] = field(default_factory=list)  # on dev, in order

    @property
    def best(self) -> float | None:
        return max(self.scores, default=None)

    @property
    def evaluations_since_best(self) -> int:
        return self.scores[::-1].index(max(self.scores)) if self.scores else 0


def train(
    task: Task, schedule: Schedule, checkpoint: Path | None = None, label: str = "training"
) -> Outcome:
    """Leaves the task's module in eval mode with its best weights.

    Goes on from `checkpoint` if that file exists, and rewrites it at each evaluation. Call
    `torch.manual_seed` before building the task, so that its first weights are seeded too.
    """
    run = _Run(task, schedule)
    if checkpoint and checkpoint.exists():
        run.resume(checkpoint)
    console = Console(stderr=True, markup=False, highlight=False)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(label, total=1)
        for spent, pause in run.steps():
            progress.update(bar, completed=spent)
            if pause:
                console.print(f"{label}: {run.evaluate()}", soft_wrap=True)
                if checkpoint:
                    run.save(checkpoint)
    if run.best_weights:
        task.module.load_state_dict(run.best_weights)
    task.module.eval()
    return run.outcome


class _Stream(IterableDataset[Batch]):
    def __init__(self, batches: BatchStream, seed: int) -> None:
        self._batches, self._seed = batches, seed

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        return self._batches(self._seed * 1000 + (worker.id if worker else 0))


def _unchanged(batch: Any) -> Any:
    return batch


def _optimisers(groups: list[dict[str, Any]], decay: float) -> list[torch.optim.Optimizer]:
    plain = [group for group in groups if not group.get("muon")]
    found: list[torch.optim.Optimizer] = [torch.optim.AdamW(plain, weight_decay=decay, fused=True)]
    if matrices := [group for group in groups if group.get("muon")]:
        found.append(torch.optim.Muon(matrices, weight_decay=decay, adjust_lr_fn="match_rms_adamw"))
    return found


class _Run:
    """The state of one training run, all of which a checkpoint keeps."""

    def __init__(self, task: Task, schedule: Schedule) -> None:
        torch.manual_seed(schedule.seed)
        self.task, self.schedule, self.device = task, schedule, schedule.torch_device()
        self.on_gpu = self.device.type == "cuda"
        # This attention kernel is compiled anew for each shape of batch, which outweighs its gain.
        torch.backends.cuda.enable_cudnn_sdp(False)
        task.module.to(self.device).train()
        self.optimisers = _optimisers(task.parameter_groups(), schedule.weight_decay)
        self.peak_rates = [group["lr"] for group in self.groups]
        self.parameters = [p for group in self.groups for p in group["params"]]
        self.outcome = Outcome()
        self.best_weights: dict[str, Tensor] = {}
        self.losses: list[Tensor] = []  # stay on the device until the next evaluation

    @property
    def groups(self) -> list[dict[str, Any]]:
        return [group for optimiser in self.optimisers for group in optimiser.param_groups]

    def steps(self) -> Iterator[tuple[float, bool]]:
        """After each step: the share of the budget spent, and whether to evaluate now."""
        outcome, schedule = self.outcome, self.schedule
        spent = schedule.spent(outcome.steps, outcome.seconds)
        # Replaying the stream makes a resumed run see what an unbroken one would have.
        batches = islice(self._loader(), outcome.steps, None)
        started = None
        while spent < 1 and outcome.evaluations_since_best < schedule.patience:
            batch = next(batches)
            started = started or time.monotonic() - outcome.seconds
            self._step(batch, schedule.rate(schedule.spent(outcome.steps + 0.5, outcome.seconds)))
            outcome.steps, outcome.seconds = outcome.steps + 1, time.monotonic() - started
            before, spent = spent, schedule.spent(outcome.steps, outcome.seconds)
            due = int(spent * schedule.evaluations) > int(before * schedule.evaluations)
            yield spent, due or spent >= 1

    def _loader(self) -> DataLoader[Batch]:
        return DataLoader(
            _Stream(self.task.batches, self.schedule.seed),
            batch_size=None,
            collate_fn=_unchanged,
            num_workers=self.schedule.workers,
            pin_memory=self.on_gpu,
            generator=torch.Generator().manual_seed(self.schedule.seed),
        )

    def _step(self, batch: Batch, rate: float) -> None:
        for group, peak in zip(self.groups, self.peak_rates, strict=True):
            group["lr"] = peak * rate
        batch = {
            key: value.to(self.device, non_blocking=True) if isinstance(value, Tensor) else value
            for key, value in batch.items()
        }
        with self.schedule.autocast():
            loss = self.task.loss(batch)
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self.parameters, self.schedule.clip)
        for optimiser in self.optimisers:
            optimiser.step()
            optimiser.zero_grad()
        self.losses.append(loss.detach())

    def evaluate(self) -> str:
        """Scores on dev, keeps the weights if none were better, and says how the run stands."""
        outcome, module = self.outcome, self.task.module
        loss, self.losses = float(torch.stack(self.losses).mean()), []
        if not math.isfinite(loss):
            raise SetupError(f"the loss is {loss} by step {outcome.steps}; lower the learning rate")
        line = f"step {outcome.steps}, {outcome.seconds:.0f} s, loss {loss:.4f}"
        module.eval()
        with torch.no_grad(), self.schedule.autocast():
            score = self.task.score() if self.schedule.evaluations else None
        module.train()
        if score is None:
            return line
        outcome.scores.append(float(score))
        if score == outcome.best:
            self.best_weights = {name: value.clone() for name, value in module.state_dict().items()}
        return f"{line}, dev {score:.4f}"

    def save(self, path: Path) -> None:
        state = {
            "outcome": asdict(self.outcome),
            "weights": self.task.module.state_dict(),
            "best_weights": self.best_weights,
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
            "random": torch.get_rng_state(),
            "gpu_random": torch.cuda.get_rng_state(self.device) if self.on_gpu else None,
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.save(state, unfinished := path.with_suffix(".tmp"))
        unfinished.replace(path)

    def resume(self, path: Path) -> None:
        state = torch.load(path, map_location="cpu", weights_only=True)
        self.task.module.load_state_dict(state["weights"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self.outcome, self.best_weights = Outcome(**state["outcome"]), state["best_weights"]
        torch.set_rng_state(state["random"])
        if self.on_gpu and state["gpu_random"] is not None:
            torch.cuda.set_rng_state(state["gpu_random"], self.device)
