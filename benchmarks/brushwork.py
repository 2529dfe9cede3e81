"""Does a style picture matter beyond its colours? Paint with `color=0`, and see whose texture the grey result has.

    python benchmarks/brushwork.py PHOTOS STYLE... [--peer FILE]

Texture is the mean and deviation of each channel at four layers of VGG-16, and a result is right if it is nearer to its
own style's than to any other's. The peer has no control of colour, so it is given the photo and the style in grey.
"""

import runpy
from pathlib import Path

import numpy as np
import torch
import typer

import mogao
from mogao.color.filters import luma
from mogao.evaluation.networks import VGG, load_vgg
from mogao.evaluation.samples import open_folder, square
from mogao.media.folders import spread
from mogao.media.pictures import open_picture


def gray(pixels: np.ndarray) -> torch.Tensor:
    return luma(torch.tensor(pixels[None]).permute(0, 3, 1, 2) / 255).repeat(1, 3, 1, 1)


def texture(vgg: VGG, picture: torch.Tensor) -> torch.Tensor:
    """Each layer is scaled to a length of 1, so that it counts as much as the others and contrast counts for little."""
    layers = [torch.cat(torch.std_mean(x[0], (1, 2))) for x in vgg(luma(picture).clamp(0, 1).repeat(1, 3, 1, 1))]
    return torch.cat([x / x.norm() for x in layers])


@torch.no_grad()
def main(
    photos: Path,
    styles: list[Path],
    peer: Path | None = None,
    count: int = 12,
    size: int = 256,
    model: Path | None = None,
) -> None:
    vgg, stylizer = load_vgg(), mogao.Stylizer(model)
    pictures = [square(open_picture(path), size) for path in styles]
    contents = [square(picture, size) for picture in spread(open_folder(photos), count)]
    painters = {"Mogao": lambda photo, style: gray(stylizer(photo, style, color=0))}
    if peer:
        paint = runpy.run_path(str(peer))["paint"]
        painters[str(peer)] = lambda photo, style: paint(gray(photo), gray(style))
    own = torch.stack([texture(vgg, gray(picture)) for picture in pictures])
    print("| | Nearest to its own style | With the photo's share taken out |\n|---|---|---|")
    for name, painter in painters.items():
        made = torch.stack([torch.stack([texture(vgg, painter(c, s)) for s in pictures]) for c in contents])
        centred = torch.nn.functional.normalize(made - made.mean(1, keepdim=True), dim=2)
        distances = torch.cdist(made, own), -centred @ torch.nn.functional.normalize(own - own.mean(0)).T
        rights = [(apart.argmin(2) == torch.arange(len(own))).float() for apart in distances]
        print(f"| {name} |", " | ".join(f"{right.mean():.0%}" for right in rights), "|")


if __name__ == "__main__":
    typer.run(main)
