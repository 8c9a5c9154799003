import pytest
import torch
from torch import nn

from finevents.errors import SetupError
from finevents_training.loop import Schedule, train


class Line:
    """Fits y = 3x through dropout, so that a run depends on every source of randomness."""

    def __init__(self, scores=(), stop_after=None):
        torch.manual_seed(0)
        self.module = nn.Sequential(nn.Linear(1, 8), nn.Dropout(0.2), nn.Linear(8, 1))
        self.scores, self.stop_after, self.calls, self.seen = iter(scores), stop_after, 0, []

    @staticmethod
    def batches(seed):
        generator = torch.Generator().manual_seed(seed)
        while True:
            yield {"x": torch.randn(4, 1, generator=generator), "note": "not a tensor"}

    def parameter_groups(self):
        return [{"params": list(self.module.parameters()), "lr": 0.05}]

    def loss(self, batch):
        if self.calls == self.stop_after:
            raise KeyboardInterrupt
        self.calls += 1
        return (self.module(batch["x"]) - 3 * batch["x"]).square().mean()

    def score(self):
        self.seen.append(self.weights())
        return next(self.scores, None)

    def weights(self):
        return torch.cat([p.detach().flatten() for p in self.module.parameters()]).tolist()


def trained(task, checkpoint=None, **settings):
    train(task, Schedule(**{"steps": 40, "evaluations": 4, "device": "cpu"} | settings), checkpoint)
    return task


def test_the_seed_settles_the_result():
    assert (
        trained(Line()).weights() == trained(Line()).weights() != trained(Line(), seed=2).weights()
    )


def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        trained(Line(stop_after=25), tmp_path / "run.pt")
    resumed = trained(Line(), tmp_path / "run.pt")
    assert resumed.calls == 20
    assert resumed.weights() == trained(Line()).weights()


def test_it_stops_early_and_keeps_the_best_weights():
    task = trained(Line([0.1, 0.9, 0.5, 0.6, 1.0]), evaluations=8, patience=2)
    assert task.calls == 20
    assert task.weights() == task.seen[1]


def test_a_score_that_stands_still_is_not_yet_a_reason_to_stop():
    assert trained(Line([0.0] * 8), evaluations=8, patience=2).calls == 40


def test_a_budget_in_minutes_ends_the_run():
    outcome = train(Line(), Schedule(minutes=0.002, device="cpu"))
    assert outcome.seconds >= 0.12 and outcome.steps > 0


def test_loader_processes_and_mixed_precision_learn_too():
    task = trained(Line(), steps=100, workers=1, mixed_precision=True)
    assert task.module(torch.ones(1, 1)).item() == pytest.approx(3, abs=0.6)


def test_a_loss_that_is_not_a_number_is_an_error():
    task = Line()
    task.module[0].bias.detach().fill_(float("nan"))
    with pytest.raises(SetupError, match="loss is nan"):
        trained(task)
