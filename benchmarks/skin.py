"""Do people keep their own colour? Each sitter is pasted on black, grey and white, with a wide margin, and painted.

    python benchmarks/skin.py PORTRAITS MASKS [--style NAME ...]

The masks are NPRportrait-segmentation's. Figures are in CIELAB's L*, from the median of a region, for the worst sitter.
"""

from pathlib import Path

import numpy as np
import typer
from PIL import Image, ImageOps
from scipy.stats import spearmanr

import mogao
from mogao.color.spaces import srgb_to_lab

SKIN, HAIR = (0x31, 0x82, 0xBD), (0x31, 0xA3, 0x54)
BACKDROPS = (0, 128, 255)
BLACK_HAIR = 20


def staged(portrait: Path, masks: Path, size: int) -> tuple[list[np.ndarray], np.ndarray]:
    """The sitter on each backdrop, and the mask."""
    photo, mask = (
        np.array(ImageOps.expand(ImageOps.fit(Image.open(path).convert("RGB"), (size // 2,) * 2, resample), size // 4))
        for path, resample in [(portrait, Image.LANCZOS), (masks / f"{portrait.stem}.png", Image.NEAREST)]
    )
    return [np.where(mask.any(2, keepdims=True), photo, np.uint8(level)) for level in BACKDROPS], mask


def lightness(pixels: np.ndarray, mask: np.ndarray, region: tuple[int, int, int]) -> np.ndarray:
    """A region's median, and the range of its middle four fifths."""
    chosen = pixels[(mask == region).all(2)][::3]
    low, median, high = np.percentile(srgb_to_lab(chosen)[:, 0], [10, 50, 90]) if len(chosen) else [np.nan] * 3
    return np.array([median, high - low])


def cool_share(pixels: np.ndarray, mask: np.ndarray) -> float:
    """How much of the hair is green or blue: a chroma over 8, and a hue from 120° to 300°."""
    _, a, b = srgb_to_lab(pixels[(mask == HAIR).all(2)]).T
    cool = (np.hypot(a, b) > 8) & (np.abs(np.degrees(np.arctan2(b, a)) % 360 - 210) < 90)
    return cool.sum() / max(len(cool), 1)


def main(portraits: Path, masks: Path, style: list[str] = ["dunhuang"], size: int = 512) -> None:  # noqa: B006
    stylizer, sitters = mogao.Stylizer(), [staged(path, masks, size) for path in sorted(portraits.iterdir())]
    own = np.array([[lightness(photos[0], mask, part) for part in (SKIN, HAIR)] for photos, mask in sitters])
    print(
        "| Style | Skin moves | Backdrops apart | Black hair | Skins' rank correlation | Contrast kept | White |",
        "Green or blue hair |",
    )
    print("|---" * 8 + "|")
    for name in style:
        encoded = stylizer.style(name)
        painted = [([stylizer(photo, encoded) for photo in photos], mask) for photos, mask in sitters]
        skin, hair = (
            np.array([[lightness(x, mask, part) for x in xs] for xs, mask in painted]) for part in (SKIN, HAIR)
        )
        figures = (
            f"{np.abs(skin[..., 0] - own[:, :1, 0]).max():.1f}",
            f"{np.ptp(skin[..., 0], axis=1).max():.1f}",
            f"{hair[own[:, 1, 0] < BLACK_HAIR, :, 0].max():.0f}",
            f"{spearmanr(skin[..., 0].ravel(), own[:, 0, 0].repeat(len(BACKDROPS))).statistic:.3f}",
            f"{(skin[..., 1] / own[:, :1, 1]).min():.2f}",
            f"{min(np.median(srgb_to_lab(xs[-1][: size // 8])[..., 0]) for xs, _ in painted):.0f}",
            f"{max(cool_share(x, mask) for xs, mask in painted for x in xs):.1%}",
        )
        print(f"| {Path(name).name} |", " | ".join(figures), "|")


if __name__ == "__main__":
    typer.run(main)
