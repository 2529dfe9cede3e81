"""Steadiness, sharpness, speed and memory of painted video, against frames painted alone and against a peer.

python benchmarks/video.py PHOTO CLIP... [--peer FILE --peer-style MURAL] [--only pan|footage|speed|memory]

PHOTO is panned, and is at least 1400 by 800. The last CLIP is timed. A peer's file defines `paint(content, style)`,
on [1, 3, H, W] tensors from 0 to 1. Motion is judged by OpenCV's flow: pip install opencv-python-headless.
"""

import argparse
import runpy
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import islice, pairwise
from pathlib import Path

import av
import cv2
import numpy as np
import torch
from commands import measure
from PIL import Image, ImageOps

import mogao
from mogao.media.video.reading import open_video

Frames = list[np.ndarray]


def read(path: Path, count: int | None = None) -> Frames:
    return [frame.pixels for frame in islice(open_video(path).frames(), count)]


def write(path: Path, frames: Iterable[np.ndarray], width: int, height: int) -> Path:
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 25, {"crf": "12", "preset": "veryfast"}, width=width, height=height)
        stream.cctx.colorspace = 1
        for pixels in frames:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            file.mux(stream.encode(frame.reformat(format="yuv420p", dst_colorspace="ITU709")))
        file.mux(stream.encode())
    return path


def difference(a: np.ndarray, b: np.ndarray) -> float:
    return cv2.absdiff(a, b).mean()


def pan(photo: np.ndarray, stylizer: mogao.Stylizer, folder: Path) -> None:
    print("| Pan, pixels a frame | The input | Painted alone | Mogao's MP4 |\n|---|---|---|---|")
    for dx, dy in (3, 0), (5, 2), (7, 3):
        source = write(folder / "pan.mp4", (photo[dy * i :, dx * i :][:720, :1280] for i in range(16)), 1280, 720)
        mogao.paint_file(source, folder / "out.mp4", stylizer=stylizer)
        frames = read(source)
        errors = [
            np.mean([difference(a[dy:, dx:], b[: 720 - dy, : 1280 - dx]) for a, b in pairwise(clip)])
            for clip in (frames, [stylizer(frame) for frame in frames[:4]], read(folder / "out.mp4"))
        ]
        print(f"| {dx}, {dy} | " + " | ".join(f"{error:.2f}" for error in errors) + " |")


def warped_errors(frames: Frames, results: list[Frames]) -> np.ndarray:
    """Each result's mean difference from its last frame, moved by the flow, where that flow is the same both ways."""
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    grid = np.indices(frames[0].shape[:2], np.float32)[::-1].transpose(1, 2, 0)
    sums, count = np.zeros(len(results)), 0
    for i, (before, now) in enumerate(pairwise(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames)):
        back, forth = flow.calc(now, before, None), flow.calc(before, now, None)
        seen = np.hypot(*(back + cv2.remap(forth, grid + back, None, cv2.INTER_LINEAR, borderValue=(9, 9))).T).T < 1
        if seen.mean() > 0.4:  # Not across a cut.
            for j, result in enumerate(results):
                moved = cv2.remap(result[i], grid + back, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
                sums[j] += cv2.absdiff(moved, result[i + 1])[seen].mean()
            count += 1
    return sums / count


def sharpness(pixels: np.ndarray) -> float:
    return cv2.Laplacian(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.CV_32F).std()


def footage(clips: list[Path], count: int, stylizer: mogao.Stylizer, peer: Callable | None) -> None:
    print("| Clip | The input | Painted alone | Mogao | Peer | Mogao / peer | Sharpness / alone | Change / alone |")
    print("|---|---|---|---|---|---|---|---|")
    for clip in clips:
        frames = read(clip, count)
        steady = list(mogao.paint_frames(frames, rate=float(open_video(clip).rate), stylizer=stylizer))
        alone = [stylizer(frame) for frame in frames]
        results = [frames, alone, steady]
        if peer:
            results.append([(255 * peer(frame)[0].clamp(0, 1)).byte().permute(1, 2, 0).numpy() for frame in frames])
        errors = warped_errors(frames, [[np.ascontiguousarray(frame) for frame in each] for each in results])
        middle = range(len(frames) // 3, 2 * len(frames) // 3)
        sharp = np.mean([sharpness(steady[i]) / sharpness(alone[i]) for i in middle])
        change = np.mean([difference(steady[i], frames[i]) / difference(alone[i], frames[i]) for i in middle])
        figures = [*errors[:3], *((errors[3], errors[2] / errors[3]) if peer else (np.nan, np.nan)), sharp, change]
        print(f"| {clip.stem} | " + " | ".join(f"{figure:.2f}" for figure in figures) + " |")


def speed(clip: Path, stylizer: mogao.Stylizer, peer: Callable | None, folder: Path) -> None:
    def timed(work: Callable[[], object], frames: int) -> tuple[float, float]:
        start, cpu = time.perf_counter(), time.process_time()
        work()
        return frames / (time.perf_counter() - start), 1000 * (time.process_time() - cpu) / frames

    some, output = read(clip, 4), folder / "out.mp4"
    list(mogao.paint_frames(some, stylizer=stylizer))
    count = sum(1 for _ in open_video(clip).frames())
    rows = {"Mogao, file to file": timed(lambda: mogao.paint_file(clip, output, stylizer=stylizer), count)}
    if peer:
        peer(some[0])
        rows["The peer's network alone"] = timed(lambda: [peer(frame) for frame in some], len(some))
    print(f"| {some[0].shape[1]} × {some[0].shape[0]} | Frames a second | CPU ms a frame |\n|---|---|---|")
    for name, (rate, cpu) in rows.items():
        print(f"| {name} | {rate:.1f} | {cpu:.0f} |")


def memory(photo: np.ndarray, folder: Path) -> None:
    print("| Frames of 640 × 360 | Peak MB |\n|---|---|")
    for count in 60, 600:
        source = write(folder / "long.mp4", (photo[:360, i : i + 640] for i in range(count)), 640, 360)
        print(f"| {count} | {measure('-m', 'mogao', 'stylize', source, '-o', folder / 'out.mp4')[2]:.0f} |")


def load_peer(file: Path, style: Path) -> Callable[[np.ndarray], torch.Tensor]:
    def tensor(pixels: np.ndarray) -> torch.Tensor:
        return torch.tensor(pixels[None]).permute(0, 3, 1, 2).contiguous() / 255

    paint = runpy.run_path(str(file))["paint"]
    mural = tensor(np.asarray(ImageOps.fit(Image.open(style).convert("RGB"), (256, 256))))
    return lambda frame: paint(tensor(frame), mural)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photo", type=Path)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--peer-style", type=Path)
    parser.add_argument("--frames", type=int, default=36, help="how many of each clip to judge")
    parser.add_argument("--only", choices=["pan", "footage", "speed", "memory"], action="append")
    options = parser.parse_args()
    if options.peer and not options.peer_style:
        parser.error("--peer needs --peer-style")
    peer = options.peer and load_peer(options.peer, options.peer_style)
    photo, stylizer = np.asarray(ImageOps.fit(Image.open(options.photo).convert("RGB"), (1400, 800))), mogao.Stylizer()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        parts = {  # Memory comes first, since a child's peak starts from its parent's.
            "memory": lambda: memory(photo, folder),
            "pan": lambda: pan(photo, stylizer, folder),
            "footage": lambda: footage(options.clips, options.frames, stylizer, peer),
            "speed": lambda: speed(options.clips[-1], stylizer, peer, folder),
        }
        for part in options.only or parts:
            parts[part]()
            print()


if __name__ == "__main__":
    main()
