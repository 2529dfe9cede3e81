"""How true and how fast `mogao recolor` is.

python benchmarks/recolor.py accuracy FOLDER_OF_MURALS
python benchmarks/recolor.py pins FOLDER_OF_MURALS
python benchmarks/recolor.py scan [--megapixels 48] [--pin]
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pyvips
import typer
from scipy import ndimage, stats

from mogao import recolor
from mogao.color.spaces import delta_e, lab_to_srgb, linear_to_srgb, srgb_to_lab, srgb_to_linear
from mogao.media.folders import find_pictures
from mogao.media.pictures import open_picture

app = typer.Typer(add_completion=False)


# The fadings act on linear light. The fit was tuned on other ones, so do not tune on these.
def bleaching(light: np.ndarray) -> np.ndarray:
    """The paint loses two fifths of its optical density over a pale ground."""
    ground = np.array([0.78, 0.74, 0.66])
    return ground * ((light + 0.01) / ground) ** 0.6


def yellowing(light: np.ndarray) -> np.ndarray:
    """A coating absorbs blue, and scatters a little."""
    return light * [0.9, 0.78, 0.47] + [0.025, 0.018, 0.004]


def red_lead(light: np.ndarray) -> np.ndarray:
    """The redder the paint, the more of it turns to dark brown lead dioxide."""
    rgb = linear_to_srgb(light)
    redness = (rgb[..., :1] - rgb[..., 1:].max(axis=-1, keepdims=True) - 0.08) / 0.25
    turned = 0.7 * redness.clip(0, 1)
    return light ** (1 - turned) * np.array([0.06, 0.04, 0.03]) ** turned


def soot(light: np.ndarray) -> np.ndarray:
    """Brown-black specks cover the paint, more of them towards the top."""
    cover = np.linspace(0.62, 0.48, len(light))[:, None, None]
    return (1 - cover) * light + cover * [0.03, 0.024, 0.018]


def all_four(light: np.ndarray) -> np.ndarray:
    for fading in red_lead, bleaching, yellowing, soot:
        light = (light + fading(light)) / 2
    return light


def not_faded(light: np.ndarray) -> np.ndarray:
    return light


def reinhard(rgb: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Means and deviations, in CIELAB."""
    ours, theirs = srgb_to_lab(rgb), srgb_to_lab(reference)
    return lab_to_srgb((ours - ours.mean(0)) / ours.std(0).clip(1e-6) * theirs.std(0) + theirs.mean(0))


def monge_kantorovich(rgb: np.ndarray, reference: np.ndarray) -> np.ndarray:
    def root(matrix: np.ndarray) -> np.ndarray:
        values, vectors = np.linalg.eigh(matrix)
        return vectors * np.sqrt(values.clip(1e-14)) @ vectors.T

    ours = root(np.cov(rgb.T))
    inverse = np.linalg.inv(ours)
    return (rgb - rgb.mean(0)) @ inverse @ root(ours @ np.cov(reference.T) @ ours) @ inverse + reference.mean(0)


def histograms(rgb: np.ndarray, reference: np.ndarray) -> np.ndarray:
    ours, theirs = np.sort(rgb, axis=0), np.sort(reference, axis=0)
    ranks = [sum(np.searchsorted(ours[:, c], rgb[:, c], side) for side in ("left", "right")) // 2 for c in range(3)]
    return np.take_along_axis(theirs, np.transpose(ranks) * len(theirs) // len(ours), axis=0)


@app.command()
def accuracy(murals: Path) -> None:
    """Fade the left half of each mural, restore it from the right half, and give the mean ΔE2000 from the truth."""
    errors = {fading: [] for fading in (bleaching, yellowing, red_lead, soot, all_four, not_faded)}
    peers, own = (reinhard, monge_kantorovich, histograms), []
    for path in find_pictures(murals):
        picture = open_picture(path)
        scale = min(384 / max(picture.size), 1)
        pixels = picture.reduced(*(round(side * scale) for side in picture.size))[..., :3]
        truth, reference = np.array_split(pixels, 2, axis=1)

        def some(rgb: np.ndarray) -> np.ndarray:
            return rgb.reshape(-1, 3)[::7] / 255

        wanted = srgb_to_lab(some(truth))
        own.append(delta_e(srgb_to_lab(some(recolor(truth, truth))), wanted).mean())
        for fading, cases in errors.items():
            faded = (linear_to_srgb(fading(srgb_to_linear(truth / 255))).clip(0, 1) * 255).round().astype(np.uint8)
            results = [some(faded), *(peer(some(faded), some(reference)) for peer in peers)]
            results.append(some(recolor(faded, reference)))
            cases.append([delta_e(srgb_to_lab(result.clip(0, 1)), wanted).mean() for result in results])
    rows = {fading.__name__.replace("_", " "): np.array(cases) for fading, cases in errors.items()}
    unfaded = rows.pop("not faded")
    rows["mean"], rows["not faded"] = np.mean(list(rows.values()), axis=0), unfaded
    if (heavy := rows["red lead"][:, 0] > 5).any():
        rows["red lead, where it costs over ΔE 5"] = rows["red lead"][heavy]
    print("| Fading | Murals | Faded | Reinhard | Monge-Kantorovich | Histograms | Mogao | Mogao / faded |")
    print("|---" * 8 + "|")
    for name, cases in rows.items():
        mean = np.mean(cases, axis=0)
        figures = " | ".join(f"{error:.2f}" for error in mean)
        print(f"| {name} | {len(cases)} | {figures} | {f'{mean[-1] / mean[0]:.2f}' if mean[0] else ''} |")
    print(f"\nAs its own reference: mean {np.mean(own):.3f}, worst {max(own):.3f}")


@app.command()
def pins(murals: Path, was: str = "e0b08c") -> None:
    """Pin the darkest 48-pixel disc of each mural to flesh, under a mask and without one, and measure in the disc."""
    rows = {"No mask: one-to-one table": [], "Mask: the patch moves": []}
    wanted, disc = srgb_to_lab(np.frombuffer(bytes.fromhex(was), np.uint8)), np.hypot(*np.mgrid[-32:32, -32:32]) < 24
    warnings.simplefilter("ignore")
    for path in find_pictures(murals):
        picture = open_picture(path)
        pixels = picture.reduced(*picture.size)[..., :3]
        darkness = ndimage.uniform_filter(pixels.mean(axis=2), 44)[32:-32, 32:-32]
        top, left = np.unravel_index(darkness.argmin(), darkness.shape)
        crop = pixels[top : top + 64, left : left + 64]
        pin = [(np.median(crop[disc], axis=0).astype(np.uint8), was)]
        before, inner = srgb_to_lab(crop), ndimage.binary_erosion(disc, iterations=3)

        def noise(lab: np.ndarray, inner: np.ndarray = inner) -> list[float]:
            """The median ΔE2000 from a blurred copy, and the same for a* and b* alone."""
            blurred = ndimage.gaussian_filter(lab, (1, 1, 0))
            tint = np.dstack([lab[..., :1], blurred[..., 1:]])
            return [np.median(delta_e(lab, other)[inner]) for other in (blurred, tint)]

        for cases, mask in zip(rows.values(), (None, disc), strict=True):
            after = srgb_to_lab(recolor(crop, pins=pin, mask=mask))
            order = stats.spearmanr(before[disc, 0], after[disc, 0]).statistic
            miss = delta_e(np.median(after[disc], axis=0), wanted)
            cases.append([miss, order, *np.divide(noise(after), noise(before))])
    print("| Pin | Within ΔE 4 | Miss | Order of tones | Noise | Colour noise |\n" + "|---" * 6 + "|")
    for name, cases in rows.items():
        columns = zip(np.transpose(cases), (max, min, max, max), strict=True)
        figures = " | ".join(f"{np.median(column):.2f} ({worst(column):.2f})" for column, worst in columns)
        print(f"| {name} | {sum(case[0] <= 4 for case in cases)} of {len(cases)} | {figures} |")


def run(code: str, *arguments: object) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of a fresh Python. Its peak is never below this process's."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{code} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def wall(width: int, height: int, contrast: float) -> pyvips.Image:
    """16-bit patches of pigment with a scanner's noise."""
    pigments = np.array([[222, 205, 175], [170, 70, 45], [85, 150, 130], [60, 80, 140], [45, 35, 30]]) * 257.0
    patches = pigments[np.random.default_rng(0).integers(5, size=(40, 40))] * contrast + (1 - contrast) * pigments[0]
    image = pyvips.Image.new_from_array(patches.astype(np.uint16)).resize(
        width / 40, vscale=height / 40, kernel="linear"
    )
    grain = pyvips.Image.new_from_array(np.random.default_rng(1).normal(0, 300, (1009, 1009, 3)).astype(np.int16))
    return (image + grain.embed(0, 0, width, height, extend="repeat")).cast("ushort").copy(interpretation="rgb16")


@app.command()
def scan(megapixels: float = 190, pin: bool = False) -> None:
    """Recolour a 16-bit TIFF, against libvips copying it to a deflate TIFF. `pin` moves a patch under a white mask."""
    side = round((megapixels * 1e6) ** 0.5)
    copy = "import pyvips, sys; pyvips.Image.new_from_file(sys.argv[1], access='sequential')"
    copy += ".tiffsave(sys.argv[2], compression='deflate')"
    mogao = "from mogao.cli.app import main; main()"
    with tempfile.TemporaryDirectory() as folder:
        source, reference, out = (Path(folder, f"{name}.tif") for name in ("scan", "reference", "out"))
        wall(side, side, 0.6).tiffsave(source, compression="deflate", level=1)
        wall(400, 400, 1).tiffsave(reference)
        pyvips.Image.black(100, 100).invert().pngsave(mask := Path(folder, "mask.png"))
        options = [*(["--mask", mask, "--pin", "746760=c8502c"] if pin else ["--reference", reference]), "-o", out]
        run(mogao, "recolor", reference, *options)  # Numba compiles once after installing.
        theirs, ours = run(copy, source, out), run(mogao, "recolor", source, *options)
    print(f"| {megapixels:g} megapixels, 16 bits | Seconds | CPU seconds |\n|---|---|---|")
    print(f"| libvips' copy | {theirs[0]:.1f} | {theirs[1]:.1f} |\n| mogao recolor | {ours[0]:.1f} | {ours[1]:.1f} |")
    print(f"| Ratio | {ours[0] / theirs[0]:.2f} | {ours[1] / theirs[1]:.2f} |\n\nPeak memory: {ours[2]:.0f} MB")


if __name__ == "__main__":
    app()
