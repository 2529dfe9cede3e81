"""A training run, as `mogao train` makes it: logged, checkpointed in a folder, and resumed from there."""

import shutil
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mogao.errors import MogaoError
from mogao.models.catalog import weights_path
from mogao.storage import Progress, file_hash
from mogao.training.cache import UnreadablePicture
from mogao.training.data import PictureSet, picture_set
from mogao.training.distributed import DistributedContext
from mogao.training.folder import RunFolder
from mogao.training.loader import BatchLoader
from mogao.training.log import RunLogger
from mogao.training.loop import Step, fit
from mogao.training.recipe import Recipe
from mogao.training.trainer import NotFinite, Trainer

VALIDATION_BATCHES = 16


@dataclass(frozen=True)
class TrainingJob:
    """`start` is weights to begin from, `cache` a folder for resized pictures, `networks` one of loss networks."""

    recipe: Recipe
    content: Sequence[Path]
    style: Sequence[Path]
    output: Path
    start: Path | None = None
    cache: Path | None = None
    networks: Path | None = None


def train(
    job: TrainingJob,
    context: DistributedContext,
    notify: Callable[[str], None] = print,
    advance: Progress = lambda share: None,
) -> None:
    """Run the job, or the rest of it. Only the first process writes and speaks. `advance` is told the share done."""
    recipe, folder, first = job.recipe, RunFolder(job.output), context.rank == 0
    notify = notify if first else lambda line: None
    _check_outputs(job)
    content = picture_set(job.content, recipe.content.held_out)
    style = picture_set(job.style, recipe.style.held_out)
    trainer = Trainer(recipe, context, job.networks)
    if job.start:
        trainer.start_from(weights_path(job.start))
    styles = recipe.style.batch // context.processes
    trainer.objective.check(trainer.network, recipe.content.crop, recipe.style.crop, styles)
    loader = BatchLoader(recipe, content, style, trainer.objective, job.cache or job.output / "cache", context)
    steps = recipe.schedule.length(loader.steps_per_epoch)
    record = _record(job, trainer, content, style)
    with ExitStack() as stack:
        if first:
            stack.enter_context(folder.claimed(record))
        done = saved = context.common_step(folder.resume(trainer))
        if done >= steps:
            notify(f"{job.output} is already finished, at {steps} steps")
            return
        notify(_opening(trainer, done, steps))
        log = stack.enter_context(closing(RunLogger(job.output, done, steps, notify))) if first else None

        def after_step(step: Step) -> None:
            nonlocal saved

            def due(every: int) -> bool:
                return step.number % every == 0 or step.number == steps

            if due(recipe.every.checkpoint):
                trainer.check_finite()
                saved = step.number
            if log is None:
                return
            log.pending.append(step.losses)
            if due(recipe.every.log):
                log.training(step.number, step.rate)
            if due(recipe.every.preview):
                _review(trainer, loader, log, step.number)
            if due(recipe.every.checkpoint):
                folder.save(trainer, step.number)
            advance(step.number / steps)

        rates = (recipe.schedule.rate(recipe.optimizer.lr, step, steps) for step in range(done, steps))
        try:
            fit(trainer, loader, rates, after_step, done)
        except NotFinite as error:
            kept = f"the checkpoint of step {saved} is intact" if saved else "there is no checkpoint yet"
            raise MogaoError(f"{error}; {kept}. Try a lower optimizer.lr, in a new folder") from None
        if first and job.cache is None:
            shutil.rmtree(job.output / "cache")
    if trainer.network.restores:
        notify(f"finished; give {job.output} to mogao restore, as --model if it fills or --detector if it finds")
    else:
        notify(f"finished; paint with: mogao stylize PHOTO --model {job.output} -o OUT")


def _review(trainer: Trainer, loader: BatchLoader, log: RunLogger, done: int) -> None:
    try:
        log.sheet(done, trainer.preview(next(loader.validation(1))))
        if loader.validates:
            batches = loader.validation(min(VALIDATION_BATCHES, log.steps))  # a trial of a few steps stays short
            log.validation(done, (trainer.validate(batch, done - 1) for batch in batches))
    except UnreadablePicture:
        warnings.warn("no preview or validation: none of a folder's held-out pictures can be read", stacklevel=2)


def _check_outputs(job: TrainingJob) -> None:
    for folder in (*job.content, *job.style):
        if job.output.resolve().is_relative_to(folder.resolve()):
            raise MogaoError(f"{job.output} is inside {folder}, so its previews would become training pictures")


def _record(job: TrainingJob, trainer: Trainer, content: PictureSet, style: PictureSet) -> dict[str, Any]:
    """Two runs are the same run if their records agree."""
    return {
        "recipe": job.recipe.model_dump(mode="json"),
        "loss_network": trainer.objective.loss_network,
        "content_pictures": content.fingerprint,
        "style_pictures": style.fingerprint,
        "start": file_hash(weights_path(job.start)) if job.start else None,
        "machine": {
            "device": trainer.context.device.type,
            "processes": trainer.context.processes,
            "precision": str(trainer.dtype).removeprefix("torch."),
        },
    }


def _opening(trainer: Trainer, done: int, steps: int) -> str:
    size, context = sum(p.numel() for p in trainer.network.parameters()) / 1e6, trainer.context
    return (
        f"{f'resuming at step {done} of' if done else 'training for'} {steps} steps: {size:.2f}M parameters, "
        f"{str(trainer.dtype).removeprefix('torch.')} on {context.processes} × {context.device.type}, "
        f"loss network {trainer.objective.loss_network}"
    )
