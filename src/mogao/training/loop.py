"""The one training loop, which `mogao train`, `mogao ablate` and `mogao learn` all run."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from mogao.training.loader import BatchLoader
from mogao.training.trainer import NotFinite, Trainer


class Step(NamedTuple):
    """A step that has been taken. `number` counts from 1."""

    number: int
    rate: float
    losses: dict[str, float]


def fit(
    trainer: Trainer, loader: BatchLoader, rates: Iterable[float], after_step: Callable[[Step], None], done: int = 0
) -> None:
    """Take one step for each learning rate, after the `done` that were taken before."""
    for step, rate in enumerate(rates, done):
        try:
            after_step(Step(step + 1, rate, trainer.step(loader.training(step), step, rate)))
        except NotFinite as error:
            raise NotFinite(f"stopped at step {step + 1}: {error}") from None
