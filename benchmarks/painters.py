"""How near each collection style comes to its collection, by FID.

    python benchmarks/painters.py DATA [STYLE=COLLECTION ...]

DATA holds photos/test, and train/ and test/ for each collection. The way is from the untouched photos' FID to that of
as many of the collection's training pictures.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mogao import Stylizer
from mogao.evaluation.metric_networks import MetricNetworks
from mogao.evaluation.metrics import fid
from mogao.media.folders import find_pictures, spread
from mogao.media.pictures import open_picture

PAIRS = ["dunhuang=murals", "murals", "vangogh", "monet", "cezanne", "ukiyoe"]


def pictures(folder: Path, most: int) -> Iterator[np.ndarray]:
    """With a shorter side of 256 pixels, and cut square."""
    for path in spread(find_pictures(folder), most):
        picture = open_picture(path)
        width, height = (round(side * 256 / min(picture.size)) for side in picture.size)
        yield picture.reduced(width, height)[(height - 256) // 2 :, (width - 256) // 2 :][:256, :256, :3]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("pairs", nargs="*", default=PAIRS, metavar="STYLE=COLLECTION")
    parser.add_argument("--count", type=int, default=200, help="photos to paint")
    parser.add_argument("--size", type=int, default=512, help="to paint at; the default is the paper's")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    scorer, stylizer = MetricNetworks(fast=True), Stylizer(arguments.model)
    photos = list(pictures(arguments.data / "photos/test", arguments.count))
    untouched = scorer.features(photos)
    print("| Style | Test pictures | Photos | Painted | Training pictures | Share of the way |")
    print("|---|---|---|---|---|---|")
    for pair in arguments.pairs:
        name, _, collection = pair.partition("=")
        folder, style = arguments.data / (collection or name), stylizer.style(name)
        test, training = (scorer.features(pictures(folder / part, len(photos))) for part in ("test", "train"))
        painted = scorer.features(stylizer(photo, style, size=arguments.size) for photo in photos)
        start, reached, limit = (fid(features, test) for features in (untouched, painted, training))
        share = (start - reached) / (start - limit)
        print(f"| `{name}` | {len(test)} | {start:.0f} | {reached:.0f} | {limit:.0f} | {share:.0%} |", flush=True)


if __name__ == "__main__":
    main()
