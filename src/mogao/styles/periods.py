"""A period's pigments, line and modelling, measured in pictures of its caves.

`python -m mogao.styles.periods FOLDER...` prints a table of `assets/styles.toml` for each folder, named after it.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.color.filters import luma
from mogao.color.opponent import IMPORTANCE, TO_OPPONENT, TO_RGB, nearness, soft_assignment
from mogao.color.palette import Palette
from mogao.color.skin import like_skin
from mogao.media.folders import find_pictures
from mogao.media.pictures import open_picture
from mogao.media.profiles import to_hex
from mogao.styles.analysis import Ramp
from mogao.styles.catalog import DEFAULT_STYLE, STYLES
from mogao.styles.spec import as_tensor, built_in_spec, style_pixels


class PeriodReading(NamedTuple):
    """Each pigment of the style that a period is `like` gives way to the nearest on its walls, and keeps its use."""

    white: tuple[float, float, float] = (1.04, 1.0, 0.89)  # A wall's lights have this tint, whatever the scan's is.
    tone_reach: float = 0.07  # A pigment is sought within about this much luma,
    hue_reach: float = 0.35  # and this many radians of hue,
    purity: float = 3  # by this power of chroma, since dirt and mixed edges are dull.
    gray: float = 0.11  # A pigment with less chroma is sought among the greys.
    darkened: Ramp = Ramp(0.17, 0.3)  # the share of the walls that is dark and dull, from no bands to the heaviest
    line: tuple[float, float] = (0.3, 0.8)  # with no bands, and with the heaviest


PERIOD = PeriodReading()


def period_table(name: str, paths: list[Path]) -> str:
    pictures = (F.interpolate(as_tensor(style_pixels(open_picture(x))), 96, mode="area") for x in paths)
    colors = TO_OPPONENT @ torch.cat([_balanced(picture) for picture in pictures], 1)
    like = STYLES.get(name, {}).get("like", DEFAULT_STYLE)
    palette, bands = period_palette(colors, built_in_spec(like).palette), PERIOD.darkened(darkened_share(colors))
    rows = [
        f'    ["{to_hex(pigment.numpy())}", "{source}", {max(round(100 * float(share)), 1)}],'
        for pigment, share, (_, source, _) in zip(
            palette.pigments, palette.shares, STYLES[like]["pigments"], strict=True
        )
    ]
    line = PERIOD.line[0] + bands * (PERIOD.line[1] - PERIOD.line[0])
    return "\n".join([f"[{name}]", f"line = {line:.2f}", f"bands = {bands:.2f}", "pigments = [", *rows, "]\n"])


def period_palette(colors: Tensor, usual: Palette) -> Palette:
    """From opponent colours, [3, count]. Flesh stays as it is, since the walls' own has blackened."""
    start, sources = TO_OPPONENT @ usual.pigments.T, TO_OPPONENT @ usual.source_colors.T
    own, seen = torch.complex(*start[1:])[:, None], torch.complex(*colors[1:])
    of_its_hue = (-((seen / own).angle() / PERIOD.hue_reach).square()).exp() * seen.abs() ** PERIOD.purity
    of_its_gray = (-((seen - own).abs() / PERIOD.gray).square()).exp()
    weights = torch.where(sources[1:].norm(dim=0)[:, None] < PERIOD.gray / 2, of_its_gray, of_its_hue)
    weights = weights * (-((colors[0] - start[0, :, None]) / PERIOD.tone_reach).square()).exp()
    pigments = (colors @ weights.T + 1e-6 * start) / (weights.sum(1) + 1e-6)
    pigments = pigments.lerp(start, like_skin(sources) * (start[:1] > 0.6))
    shares = soft_assignment(1e3 * nearness(colors * IMPORTANCE, pigments * IMPORTANCE)).mean(1)
    return usual._replace(pigments=(TO_RGB @ pigments).T.clamp(0, 1), shares=(shares + usual.shares) / 2)


def darkened_share(colors: Tensor) -> float:
    """Shading was laid in red lead, which has turned a dull grey-brown."""
    return float(((colors[0] > 0.2) & (colors[0] < 0.55) & (colors[1:].norm(dim=0) < 0.12)).float().mean())


def _balanced(picture: Tensor) -> Tensor:
    """RGB [3, count], without the scan's colour cast."""
    light, rgb = luma(picture).flatten(), picture[0].flatten(1)
    white = rgb[:, light >= light.quantile(0.95)].mean(1, keepdim=True)
    return rgb * torch.tensor(PERIOD.white)[:, None] * (white.mean() + 1e-3) / (white + 1e-3)


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        print(period_table(folder.name, find_pictures(folder)))
