"""Time and peak memory of `mogao stylize` or `recolor` on large TIFFs, each in a process of its own.

python benchmarks/large.py                 20 and 200 megapixels
python benchmarks/large.py 20 200 2000     needs about 12 GB of disk, and 6 GB more with --turned
python benchmarks/large.py 12 --masks 0 1 4 16 64
python benchmarks/large.py 12 --masks 0 1 4 16 64 --command recolor --pin 808080=a08060
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

from commands import measure


def sides(megapixels: float) -> tuple[int, int]:
    height = round((megapixels * 1e6 / 1.5) ** 0.5)
    return round(height * 1.5), height


def make_tiff(path: Path, megapixels: float, bits: int, turned: bool) -> None:
    """Broad shapes with fine noise on them, in the proportions 3:2."""
    import pyvips

    width, height = sides(megapixels)
    shapes = [pyvips.Image.perlin(300, 200, cell_size=50, uchar=True, seed=seed) for seed in range(3)]
    grain = pyvips.Image.gaussnoise(509, 503, mean=0, sigma=3).cast("char").copy_memory()
    grain = grain.replicate(width // 509 + 1, height // 503 + 1).crop(0, 0, width, height)
    image = shapes[0].bandjoin(shapes[1:]).copy_memory().resize(width / 300, vscale=height / 200, kernel="linear")
    image = (image + grain).cast("uchar").copy(interpretation="srgb")
    image = (image.colourspace("rgb16") if bits == 16 else image).copy()
    image.set_type(pyvips.GValue.gint_type, "orientation", 6 if turned else 1)
    image.tiffsave(str(path), bigtiff=True)


def make_mask(path: Path, megapixels: float, seed: int) -> None:
    """Soft blobs all over the picture."""
    import pyvips

    width, height = sides(megapixels)
    blobs = (pyvips.Image.perlin(300, 200, cell_size=30, seed=seed) * 2000 - 500).cast("uchar").copy_memory()
    blobs.resize(width / 300, vscale=height / 200, kernel="linear").pngsave(str(path), compression=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("megapixels", nargs="*", type=float, default=[20, 200])
    parser.add_argument("--bits", type=int, choices=[8, 16], default=8)
    parser.add_argument("--turned", action="store_true", help="give the input an EXIF rotation")
    parser.add_argument("--masks", nargs="+", type=int, default=[0], help="the numbers of masks to try")
    parser.add_argument("--command", choices=["stylize", "recolor"], default="stylize")
    parser.add_argument("--folder", help="where to put the files")
    options, passed_on = parser.parse_known_args()

    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        source, output = Path(folder, "in.tif"), Path(folder, "out.tif")

        def run(megapixels: float, count: int = 0) -> tuple[float, float, float]:
            masks = [Path(folder, f"{megapixels}-{seed}.png") for seed in range(count)]
            # A child's peak starts from its parent's, so this process stays small.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(make_tiff, source, megapixels, options.bits, options.turned).result()
                for seed, mask in enumerate(masks):
                    if not mask.exists():
                        pool.submit(make_mask, mask, megapixels, seed).result()
            words = [word for mask in masks for word in ("--mask", mask)]
            return measure("-m", "mogao", options.command, source, "-o", output, *words, *passed_on)

        run(0.1, max(options.masks) > 0)  # Compiles the kernels, if this is the first run.
        start_up = run(0.1)[0]
        print(f"Start-up takes {start_up:.1f} s, and is left out of the time per megapixel.\n")
        print("| Megapixels | Masks | Seconds | CPU seconds | ms per megapixel | Peak MB | Peak, against the first |")
        print("|---" * 7 + "|")
        peaks = []
        for megapixels, count in product(options.megapixels, options.masks):
            seconds, cpu, peak = run(megapixels, count)
            peaks.append(peak)
            rate = (seconds - start_up) / megapixels * 1000
            figures = f"{seconds:.1f} | {cpu:.1f} | {rate:.0f} | {peak:.0f} | {peak / peaks[0]:.2f}"
            print(f"| {megapixels:g} | {count} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
