"""Train and score each row for each seed. Each is an ordinary run, so a study resumes as a run does."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mogao.errors import MogaoError
from mogao.models.catalog import weights_path
from mogao.models.weights import load_weights
from mogao.storage import Progress, atomic, file_hash
from mogao.training.ablation.held_out import HeldOutSet, Scores
from mogao.training.ablation.rows import ROWS
from mogao.training.ablation.table import table
from mogao.training.distributed import DistributedContext
from mogao.training.recipe import changed
from mogao.training.run import TrainingJob, train


def runs(job: TrainingJob, rows: Sequence[str], seeds: int) -> list[tuple[str, TrainingJob]]:
    """Every row for the first seed, then every row for the next."""
    objective = job.recipe.objective.name
    if not (known := [name for name, row in ROWS.items() if row.objective == objective]):
        raise MogaoError(f"the tables need a recipe with the dh-mamba objective or the stymam one, not {objective}")
    if unknown := [row for row in rows if row not in known]:
        raise MogaoError(f"there is no row called {unknown[0]}; the rows are {', '.join(known)}")
    job, found = replace(job, cache=job.cache or job.output / "cache"), []
    for seed in range(job.recipe.seed, job.recipe.seed + seeds):
        for row in dict.fromkeys(rows or known):
            recipe = changed(job.recipe, [*ROWS[row].changes, f"seed={seed}"])
            found.append((row, replace(job, recipe=recipe, output=job.output / f"{row}-{seed}")))
    return found


def ablate(
    job: TrainingJob,
    context: DistributedContext,
    rows: Sequence[str] = (),
    seeds: int = 2,
    pairs: int = 400,
    fast: bool = False,
    notify: Callable[[str], None] = print,
    advance: Progress = lambda share: None,
) -> str:
    """The table, as Markdown. With no `rows`, all of them. Only the first process scores; the others return ""."""
    planned = runs(job, rows, seeds)
    held_out = HeldOutSet(job, pairs, context.device, fast)
    results = defaultdict(list)
    for done, (row, run) in enumerate(planned):
        train(
            run,
            context,
            lambda line: notify(f"{run.output.name}: {line}"),  # noqa: B023 - called within this turn of the loop
            lambda share: advance((done + share) / len(planned)),  # noqa: B023
        )
        if context.rank == 0:
            results[row].append(_scores(run.output, held_out))
    if context.rank:
        return ""
    return f"{table(results, held_out.untouched())}\n{held_out.description()}\n"


def _scores(run: Path, held_out: HeldOutSet) -> Scores:
    """Kept in the run's folder, for as long as the weights and the held-out set are the same."""
    path, weights = run / "scores.json", weights_path(run)
    basis = {"weights": file_hash(weights), "photos": len(held_out.photos), "styles": len(held_out.styles)}
    basis |= held_out.scorer.names
    with suppress(OSError, ValueError, KeyError):
        if (kept := json.loads(path.read_bytes()))["basis"] == basis:
            return kept["scores"]
    scores = held_out.painted(load_weights(weights))
    with atomic(path) as temporary:
        temporary.write_text(json.dumps({"scores": scores, "basis": basis}, indent=2) + "\n")
    return scores
