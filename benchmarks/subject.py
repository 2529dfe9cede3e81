"""How well is the subject found, how steady is it in a video, and what does it cost?

python benchmarks/subject.py outline PHOTOS MASKS   IoU with masks whose background is black
python benchmarks/subject.py found PHOTOS           the photos in which a person is found
python benchmarks/subject.py steady                 the jitter of the outline and the halo in a noisy pan
python benchmarks/subject.py cost                   CPU time, as a multiple of painting without them
"""

import time
from pathlib import Path

import numpy as np
import typer
from PIL import Image

import mogao
from mogao.media.pictures import open_picture
from mogao.pipelines.scale import drawn_size
from mogao.pipelines.subject.finding import find_subject
from mogao.pipelines.video.temporal import Shot
from mogao.render.ground import border_distance, coverage
from mogao.settings import DEFAULTS

SITTER = Path(__file__).parents[1] / "samples" / "astronaut.jpg"
app = typer.Typer()


@app.command()
def outline(photos: Path, masks: Path) -> None:
    """What is kept is all that lies within the middle of the line."""
    scores, missed = {}, []
    for path in sorted(photos.iterdir()):
        if (mask := masks / f"{path.stem}.png").exists():
            truth, subject = np.asarray(Image.open(mask).convert("RGB")).any(2), find_subject(_working(path))
            if subject:
                kept = coverage(border_distance(subject), truth.shape)[0, 0].numpy() > 0.5
                scores[path.stem] = (kept & truth).sum() / (kept | truth).sum()
            else:
                missed.append(path.stem)
    found, worst = list(scores.values()), min(scores, key=scores.get)
    print(f"found in {len(found)}: median IoU {np.median(found):.3f}, worst {scores[worst]:.3f} ({worst})")
    print(f"missed in {len(missed)} {missed}; with those as 0, median {np.median(found + [0] * len(missed)):.3f}")


@app.command()
def found(photos: Path) -> None:
    paths = sorted(photos.glob("*.jpg"))
    names = [path.name for path in paths if find_subject(_working(path))]
    print(f"{len(names)} of {len(paths)}:", *names)


@app.command()
def steady(frames: int = 16, noise: float = 3) -> None:
    """The pan is undone, so a perfect result would not change from frame to frame."""
    photo, rng, style = np.asarray(Image.open(SITTER)), np.random.default_rng(0), mogao.Stylizer().style("dunhuang")
    shot, width, subjects = Shot(DEFAULTS), photo.shape[1] - 3 * frames, {"each frame alone": [], "as a video": []}
    for i in range(frames):
        frame = photo[:, 3 * i :][:, :width]
        frame = (frame + rng.normal(0, noise, frame.shape)).clip(0, 255).astype(np.uint8)
        shot.draw(frame, [style], 1 / 30)
        subjects["each frame alone"].append(find_subject(frame))
        subjects["as a video"].append(shot.find_subject(frame, None))
    for name, each in subjects.items():
        kept = np.array([one.belief[:, 3 * (frames - i) : width - 3 * i] > 0.5 for i, one in enumerate(each)])
        perimeter = np.diff(kept, axis=1).sum() + np.diff(kept, axis=2).sum()
        centers, radii = np.array([(one.heads[0].center + 3 * i, one.heads[0].radius) for i, one in enumerate(each)]).T
        moves = np.diff(kept, axis=0).sum() / perimeter, abs(np.diff(centers)).mean(), abs(np.diff(radii)).mean()
        print("{}: pixels a frame: outline {:.2f}, head's middle {:.2f}, its radius {:.2f}".format(name, *moves))


@app.command()
def cost(photo: Path = SITTER, size: int = 1024) -> None:
    stylizer = mogao.Stylizer()

    def seconds(**controls) -> float:
        start = time.process_time()
        stylizer(photo, size=size, **controls)
        return time.process_time() - start

    plain, both = np.min([[seconds(), seconds(ground="auto", halo=True)] for _ in range(4)], 0)
    print(f"{plain:.2f} s of CPU without, and {both:.2f} s with both: {both / plain:.1f} times")


def _working(path: Path) -> np.ndarray:
    picture = open_picture(path)
    return picture.reduced(*drawn_size(picture.size, DEFAULTS))


if __name__ == "__main__":
    app()
