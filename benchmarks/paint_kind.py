"""Fit and test the rule that tells mixed paint from flat pigment, `PaintReading` in `mogao/styles/analysis.py`.

    python benchmarks/paint_kind.py --flat murals --flat ukiyoe --mixed vangogh --mixed monet \\
        --mixed cezanne --mixed paintings

Each folder has `train` and `test` inside it. This prints a logistic regression that is fitted to the first, and how
many of the second it and the shipped one read rightly.
"""

from pathlib import Path

import numpy as np
import typer
from scipy.optimize import minimize

from mogao.media.folders import find_pictures, spread
from mogao.media.pictures import open_picture
from mogao.styles.analysis import PAINT, paint_features
from mogao.styles.spec import picture_spec


def features(folder: Path, most: int) -> np.ndarray:
    """A row for each picture: 1, for the bias, and then its features."""
    specs = (picture_spec(open_picture(path)) for path in spread(find_pictures(folder), most))
    return np.array([(1, *paint_features(spec.network_input()[0], spec.palette)) for spec in specs])


def main(flat: list[Path] = typer.Option(), mixed: list[Path] = typer.Option(), most: int = 200) -> None:  # noqa: B008
    kinds = [(folder, sign, 1 / len(group)) for sign, group in [(-1, flat), (1, mixed)] for folder in group]
    training = [(sign * features(folder / "train", most), weight) for folder, sign, weight in kinds]
    shipped = np.array([PAINT.bias, *PAINT.weights])

    def loss(weights: np.ndarray) -> float:
        return sum(weight * np.logaddexp(0, -rows @ weights).mean() for rows, weight in training)

    fitted = minimize(loss, 0 * shipped).x
    print(f"bias {fitted[0]:.1f}, weights {fitted[1:].round(1).tolist()}\n")
    print("| Pictures | Count | Right, as fitted | Right, as shipped |\n|---|---|---|---|")
    for folder, sign, _ in kinds:
        rows = sign * features(folder / "test", most)
        print(f"| {folder.name} | {len(rows)} | {(rows @ fitted > 0).mean():.0%} | {(rows @ shipped > 0).mean():.0%} |")


if __name__ == "__main__":
    typer.run(main)
