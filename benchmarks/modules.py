"""What each path from the style picture adds to the shipped Dh-Mamba.

python benchmarks/modules.py PHOTOS STYLES... [--pairs 24]

Each photo is painted in a style, and again with one thing taken from the next style. The figure is how far the picture
moves, in levels of 255, with `color=0` for all but the pigments.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
import typer

import mogao
from mogao.evaluation.samples import open_folder, square
from mogao.media.arrays import as_picture
from mogao.media.folders import spread
from mogao.styles.encoded import Style
from mogao.styles.spec import StyleSpec, picture_spec


@torch.no_grad()
def swaps(stylizer: mogao.Stylizer, own: StyleSpec, other: StyleSpec) -> Iterator[tuple[str, Style]]:
    ours, theirs = stylizer.style(own), stylizer.style(other)
    (part,), (new,) = ours.parts, theirs.parts

    def encoded(change: dict[str, torch.Tensor]) -> Style:
        return replace(ours, parts=[part._replace(encoding=part.encoding | change)])

    def taking(ending: str) -> Style:
        return encoded({key: tensor for key, tensor in new.encoding.items() if key.endswith(ending)})

    plain, plain_new = (part.network.encode(*s.network_input(), (0, 0, 0)) for s in (own, other))
    base = {key: plain_new[key] - plain[key] for key in plain if key.endswith("affine")}
    yield "Everything but the pigments", replace(theirs, palettes=ours.palettes)
    yield "The stroke texture", replace(ours, parts=[part._replace(stroke_texture=new.stroke_texture)])
    yield "The wall and the line's colour", replace(ours, surface=theirs.surface)
    yield "All that the network is told", taking("")
    yield "The mixture of filters", taking("filter_mixture")
    yield "Scale and shift from the style code", encoded({key: part.encoding[key] + d for key, d in base.items()})
    yield "The HSV modulator", encoded({key: new.encoding[key] - d for key, d in base.items()})
    yield "Δt and D", taking("dynamics")
    yield "CrossMamba's states", taking("states")
    yield "The pigments", replace(ours, palettes=theirs.palettes)


def main(photos: Path, styles: list[Path], pairs: int = 24) -> None:
    stylizer, moves = mogao.Stylizer(), defaultdict(list)
    pictures = [picture for folder in styles for picture in spread(open_folder(folder), pairs // len(styles))]
    sources = [picture_spec(as_picture(square(picture, 256))) for picture in pictures]
    sources = [sources[i] for i in np.random.default_rng(0).permutation(len(sources))]
    for picture, own, other in zip(spread(open_folder(photos), pairs), sources, sources[1:] + sources, strict=False):
        photo = square(picture, 256) / np.float32(255)
        for name, style in swaps(stylizer, own, other):
            before, after = (stylizer(photo, s, color=float(name == "The pigments")) for s in (own, style))
            moves[name].append(255 * np.abs(after - before).mean())
    print("| Taken from another style | Levels |\n|---|---|")
    print(*(f"| {name} | {fmean(levels):.2f} |" for name, levels in moves.items()), sep="\n")


if __name__ == "__main__":
    typer.run(main)
