"""How well `mogao restore` fills losses and finds damage, and what a huge scan costs.

python benchmarks/restore.py fill MURALS MASKS          needs opencv-contrib-python-headless, for two baselines
python benchmarks/restore.py find MURALS MASKS INTACT   INTACT is a folder of pictures with no damage
python benchmarks/restore.py scan MURAL MASKS --megapixels 190 --bits 16
"""

import io
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import typer
from commands import measure
from large import sides
from PIL import Image, ImageFilter, ImageOps
from scipy import ndimage

import mogao
from mogao.media.folders import find_pictures

SIDE = 256
DEPTHS = [1, 2, 4, 8, 16, 32]
app = typer.Typer(add_completion=False, help=__doc__)


def square(path: Path, mode: str) -> np.ndarray:
    return np.array(ImageOps.fit(Image.open(path).convert(mode), (SIDE, SIDE), Image.Resampling.LANCZOS))


def cases(murals: Path, masks: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each mural, with the next mask in turn."""
    shapes = cycle(square(path, "L") > 127 for path in find_pictures(masks))
    return [(square(path, "RGB"), next(shapes)) for path in find_pictures(murals)]


def psnr(filled: np.ndarray, wall: np.ndarray, lost: np.ndarray) -> float:
    return 10 * np.log10(255**2 / np.square(filled[lost] - wall[lost].astype(float)).mean())


def grain(pixels: np.ndarray, lost: np.ndarray) -> float:
    return np.abs(ndimage.laplace(pixels.mean(2)))[lost].mean()


def baselines(holed: np.ndarray, lost: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    import cv2
    from skimage.restoration import inpaint_biharmonic

    yield "Telea", cv2.inpaint(holed, lost.astype(np.uint8), 3, cv2.INPAINT_TELEA)
    yield "biharmonic", (255 * inpaint_biharmonic(holed, lost, channel_axis=2)).round()
    patched = np.zeros_like(holed)
    cv2.xphoto.inpaint(holed, ~lost * np.uint8(255), patched, cv2.xphoto.INPAINT_SHIFTMAP)
    yield "shift map, from patches", np.where(lost[..., None], patched, holed)


@app.command()
def fill(murals: Path, masks: Path, model: Path | None = None) -> None:
    """PSNR and grain inside the losses, as means over the murals; then the error by depth."""
    from mogao.color.spaces import delta_e, srgb_to_lab

    scores, errors, depths, walls = defaultdict(list), [], [], cases(murals, masks)
    for number, (wall, lost) in enumerate(walls):
        holed = wall * ~lost[..., None]
        prompts = {
            "Mogao": None,
            "Mogao, prompted by the whole true wall": wall,
            "Mogao, prompted by another mural": walls[number - len(walls) // 2][0],
            "Mogao, prompted by plain grey": np.full_like(wall, 128),
        }
        ours = {name: mogao.restore(holed, lost, reference=prompt, model=model) for name, prompt in prompts.items()}
        assert all((filled[~lost] == wall[~lost]).all() for filled in ours.values())
        for name, filled in (*baselines(holed, lost), *ours.items()):
            scores[name].append((psnr(filled, wall, lost), grain(filled, lost) / grain(wall, lost)))
        errors.append(delta_e(srgb_to_lab(ours["Mogao"][lost]), srgb_to_lab(wall[lost])))
        depths.append(ndimage.distance_transform_edt(lost)[lost])
    print("| Fill | PSNR, dB | Over Telea | Grain |\n|---|---|---|---|")
    for name, rows in scores.items():
        decibels, share = np.mean(rows, 0)
        print(f"| {name} | {decibels:.2f} | {decibels - np.mean(scores['Telea'], 0)[0]:+.2f} | {share:.2f} |")
    error, band = np.concatenate(errors), np.digitize(np.concatenate(depths), DEPTHS, right=True)
    print("\n| Pixels from paint, up to | Pixels | Median ΔE2000 | Over ΔE 10 |\n|---|---|---|---|")
    for number, depth in enumerate(DEPTHS):
        if len(here := error[band == number]):
            print(f"| {depth} | {len(here)} | {np.median(here):.1f} | {(here > 10).mean():.0%} |")


def damages(wall: np.ndarray, lost: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> Iterator[tuple]:
    """Ways of laying damage on that training does not use."""

    def laid(surface: np.ndarray) -> np.ndarray:
        return np.where(lost[..., None], surface, wall).clip(0, 255).astype(np.uint8)

    grit = rng.choice([-30, 0, 25], (*lost.shape, 1), p=[0.1, 0.8, 0.1])
    Image.fromarray(laid(rng.uniform(0.85, 1.1) * np.array([205, 185, 155]) + grit)).save(
        file := io.BytesIO(), "jpeg", quality=75
    )
    yield "gritty plaster, then JPEG", np.array(Image.open(file))
    yield "pure white", laid(np.full(3, 255))
    yield "scraped, so that a trace of the paint shows", laid(255 - 0.3 * (255 - wall) - np.array([10, 18, 30]))
    yield "filled with dirt, which darkens the paint", laid(wall * np.array([0.35, 0.3, 0.25]))
    under = np.array(Image.fromarray(other).filter(ImageFilter.GaussianBlur(2)))
    yield "an older painting shows under a wash", laid(0.4 * under + 0.6 * np.array([200, 180, 150]))


@app.command()
def find(murals: Path, masks: Path, intact: Path, detector: Path | None = None) -> None:
    """Pixel for pixel, over all the murals. Their real damage is not labelled, and so counts against precision."""
    warnings.simplefilter("ignore")
    counts, walls, rng = defaultdict(lambda: np.zeros(3)), cases(murals, masks), np.random.default_rng(0)
    levels = 0.25, 0.5, 0.75
    for number, (wall, lost) in enumerate(walls):
        for name, damaged in damages(wall, lost, walls[number - 1][0], rng):
            restorer = mogao.Restorer(damaged, detector=detector)
            for level in levels:
                found = restorer.find(level)
                for key in (name, level), ("all", level):
                    counts[key] += (found & lost).sum(), found.sum(), lost.sum()
    print("| Damage | Sensitivity | F | Precision | Recall |\n|---|---|---|---|---|")
    for (name, level), (hits, marked, true) in sorted(counts.items()):
        print(f"| {name} | {level} | {2 * hits / (marked + true):.2f} | {hits / marked:.2f} | {hits / true:.2f} |")
    restorers = (mogao.Restorer(path, detector=detector) for path in find_pictures(intact))
    shares = np.array([[restorer.find(level).mean() for level in levels] for restorer in restorers])
    for level, marked in zip(levels, shares.T, strict=True):
        print(f"Intact, at {level}: {marked.mean():.2%} is marked; {(marked < 0.01).mean():.0%} are under 1%")


def make_scan(folder: Path, mural: Path, masks: Path, megapixels: float, bits: int) -> float:
    """The mural and a mosaic of the masks, repeated. Each mask is 1024 pixels wide. Returns the share that is lost."""
    import pyvips

    width, height = sides(megapixels)

    def repeated(image: pyvips.Image) -> pyvips.Image:
        return image.copy_memory().embed(0, 0, width, height, extend="mirror")

    wall = pyvips.Image.new_from_file(str(mural))
    repeated(wall.colourspace("rgb16") if bits == 16 else wall).tiffsave(str(folder / "in.tif"), bigtiff=True)
    shapes = [pyvips.Image.thumbnail(str(path), 1024)[0] > 127 for path in find_pictures(masks)]
    (mask := repeated(pyvips.Image.arrayjoin(shapes, across=4))).pngsave(str(folder / "mask.png"), compression=1)
    return mask.avg() / 255


@app.command()
def scan(mural: Path, masks: Path, megapixels: float = 12, bits: int = 8, find: bool = False, older: str = "") -> None:
    """Whole processes. `older` is the src folder of the Mogao whose `stylize` the time is compared with."""
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        folder = Path(name)  # A child's peak starts from its parent's, so another process makes the files.
        share = pool.submit(make_scan, folder, mural, masks, megapixels, bits).result()
        files = folder / "in.tif", "-o", folder / "out.tif"
        runs = {"restore --mask": measure("-m", "mogao", "restore", *files, "--mask", folder / "mask.png")}
        if find:
            runs["restore"] = measure("-m", "mogao", "restore", *files)
        if older:
            runs["stylize"] = min(measure("-m", "mogao", "stylize", *files, PYTHONPATH=older) for _ in range(2))
    print(f"{megapixels:g} megapixels in {bits} bits, with {share:.1%} lost")
    for command, (_, cpu, peak) in runs.items():
        print(f"{command}: {cpu:.1f} CPU seconds, and a peak of {peak:.0f} MB")


if __name__ == "__main__":
    app()
