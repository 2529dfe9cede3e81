"""Time and peak memory of `mogao stylize` on large TIFFs, each in a process of its own.

python benchmarks/large.py                 20 and 200 megapixels
python benchmarks/large.py 20 200 2000     needs about 12 GB of disk, and 6 GB more with --turned
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from commands import measure


def make_tiff(path: Path, megapixels: float, bits: int, turned: bool) -> None:
    """Broad shapes with fine noise on them, in the proportions 3:2."""
    import pyvips

    height = round((megapixels * 1e6 / 1.5) ** 0.5)
    width = round(height * 1.5)
    shapes = [pyvips.Image.perlin(300, 200, cell_size=50, uchar=True, seed=seed) for seed in range(3)]
    grain = pyvips.Image.gaussnoise(509, 503, mean=0, sigma=3).cast("char").copy_memory()
    grain = grain.replicate(width // 509 + 1, height // 503 + 1).crop(0, 0, width, height)
    image = shapes[0].bandjoin(shapes[1:]).copy_memory().resize(width / 300, vscale=height / 200, kernel="linear")
    image = (image + grain).cast("uchar").copy(interpretation="srgb")
    image = (image.colourspace("rgb16") if bits == 16 else image).copy()
    image.set_type(pyvips.GValue.gint_type, "orientation", 6 if turned else 1)
    image.tiffsave(str(path), bigtiff=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("megapixels", nargs="*", type=float, default=[20, 200])
    parser.add_argument("--bits", type=int, choices=[8, 16], default=8)
    parser.add_argument("--turned", action="store_true", help="give the input an EXIF rotation")
    parser.add_argument("--folder", help="where to put the files")
    options, passed_on = parser.parse_known_args()

    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        source, output = Path(folder, "in.tif"), Path(folder, "out.tif")

        def run(megapixels: float) -> tuple[float, float, float]:
            # A child's peak starts from its parent's, so this process stays small.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(make_tiff, source, megapixels, options.bits, options.turned).result()
            return measure("-m", "mogao", "stylize", source, "-o", output, *passed_on)

        run(0.1)  # Compiles the kernels, if this is the first run.
        start_up = run(0.1)[0]
        print(f"Start-up takes {start_up:.1f} s, and is left out of the time per megapixel.\n")
        print("| Megapixels | Seconds | CPU seconds | ms per megapixel | Peak MB | Peak, against the first |")
        print("|---|---|---|---|---|---|")
        peaks = []
        for megapixels in options.megapixels:
            seconds, cpu, peak = run(megapixels)
            peaks.append(peak)
            rate = (seconds - start_up) / megapixels * 1000
            print(f"| {megapixels:g} | {seconds:.1f} | {cpu:.1f} | {rate:.0f} | {peak:.0f} | {peak / peaks[0]:.2f} |")


if __name__ == "__main__":
    main()
