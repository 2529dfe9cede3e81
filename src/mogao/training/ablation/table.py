"""The results as Markdown, with the noise between seeds."""

from statistics import fmean, variance

from mogao.training.ablation.held_out import Scores
from mogao.training.ablation.rows import ROWS

_DIGITS = {"ArtFID": ".1f", "FID": ".1f", "LPIPS": ".3f", "CFSD": ".3f"}


def seed_deviation(results: dict[str, list[Scores]], score: str) -> float:
    """The standard deviation between seeds, pooled over the rows: two seeds say too little about one row's."""
    return fmean(variance(seed[score] for seed in seeds) for seeds in results.values()) ** 0.5


def table(results: dict[str, list[Scores]], untouched: Scores) -> str:
    """`results` has each row's scores for each seed."""
    lines = [["Row", "Table and row", "Paper's ArtFID", *_DIGITS, "ArtFID by seed"], ["---"] * (len(_DIGITS) + 4)]

    def line(labels: list[str], scores: Scores, by_seed: str = "") -> None:
        lines.append([*labels, *(format(scores[score], form) for score, form in _DIGITS.items()), by_seed])

    for name, seeds in results.items():
        paper = ROWS[name].paper
        line(
            [f"`{name}`", "; ".join(paper), "; ".join(f"{artfid:.1f}" for artfid in paper.values())],
            {score: fmean(seed[score] for seed in seeds) for score in _DIGITS},
            ", ".join(f"{seed['ArtFID']:.1f}" for seed in seeds),
        )
    line(["Untouched photos", "", ""], untouched)
    if all(len(seeds) > 1 for seeds in results.values()):
        line(["Deviation between seeds", "", ""], {score: seed_deviation(results, score) for score in _DIGITS})
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
