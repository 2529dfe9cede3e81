"""Where one training step spends its time on a CPU, and the most memory that it takes.

python benchmarks/training.py [RECIPE] [--set KEY=VALUE]...
"""

import argparse
import resource
import sys
from collections import Counter

import torch

from mogao.training.distributed import DistributedContext, keep_freed_memory
from mogao.training.objectives.base import Batch, Objective
from mogao.training.recipe import load_recipe
from mogao.training.trainer import Trainer

PARTS = {
    "Scan, backward": ["_EagerBackward"],
    "Scan, forward": ["_Eager"],
    "Convolutions, backward": ["convolution_backward"],
    "Convolutions, forward": ["conv"],
    "Matrix products": ["::mm", "::bmm", "::addmm"],
    "Normalisation": ["layer_norm"],
    "Copies and casts": ["copy", "::cat"],
    "Optimiser": ["Optimizer"],
}


def part(event) -> str:
    """An operation belongs to the first part that names it, or anything that it was called from."""
    names = []
    while event is not None:
        names.append(event.name)
        event = event.cpu_parent
    stack = " ".join(names)
    return next((name for name, keys in PARTS.items() if any(key in stack for key in keys)), "Element-wise and other")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", nargs="?", default="dh-mamba-paper")
    parser.add_argument("--set", action="append", default=[])
    options = parser.parse_args()
    recipe = load_recipe(options.recipe, options.set)
    keep_freed_memory()
    trainer = Trainer(recipe, DistributedContext(torch.device("cpu")))

    def crops(sampling, prepare) -> tuple[torch.Tensor, torch.Tensor]:
        pictures = torch.rand(sampling.batch, sampling.crop, sampling.crop, 3).permute(0, 3, 1, 2)
        return pictures, torch.stack([prepare(picture) for picture in pictures]) / 255

    objective = trainer.objective
    batch = Batch(*crops(recipe.content, objective.prepare), *crops(recipe.style, Objective.prepare))
    trainer.step(batch, 0, recipe.optimizer.lr)
    with torch.profiler.profile() as profile:
        trainer.step(batch, 1, recipe.optimizer.lr)
    seconds: Counter[str] = Counter()
    for event in profile.events():
        seconds[part(event)] += event.self_cpu_time_total / 1e6
    total, scan = seconds.total(), seconds["Scan, forward"] + seconds["Scan, backward"]
    if not scan:
        sys.exit("the profile has no scan in it")
    print("| Part | Share of a step |\n|---|---|")
    print(*(f"| {name} | {time / total:.1%} |" for name, time in seconds.most_common()), sep="\n")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"\nThe scan takes {scan / total:.1%} of {total:.1f} s, on {torch.get_num_threads()} threads, in "
        f"{trainer.dtype}, with {objective.loss_network}. Peak memory: {peak / 1e9:.1f} GB."
    )


if __name__ == "__main__":
    main()
