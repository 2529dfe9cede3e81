"""What a run shows as it goes: lines of text, TensorBoard's curves, and contact sheets."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
import torch.nn.functional as F
from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter
from torch import Tensor
from torch.utils.tensorboard import summary

from mogao.storage import atomic

Numbers = dict[str, float]


class RunLogger:
    def __init__(self, folder: Path, done: int, steps: int, notify: Callable[[str], None]) -> None:
        self.folder, self.steps, self.notify = folder, steps, notify
        events = folder / "log" / f"events.out.tfevents.{time.time():.6f}"
        events.parent.mkdir(parents=True, exist_ok=True)
        self.writer = RecordWriter(events.open("wb"))  # SummaryWriter cannot open a path that is not UTF-8.
        self._event(file_version="brain.Event:2")
        # TensorBoard drops what a killed run logged after its last checkpoint.
        self._event(step=done + 1, session_log=SessionLog(status=SessionLog.START))
        self.pending: list[Numbers] = []
        self.since = time.monotonic()

    def training(self, step: int, rate: float) -> None:
        """Report the means of `pending`."""
        seconds = (time.monotonic() - self.since) / len(self.pending)
        left = timedelta(seconds=round(seconds * (self.steps - step)))
        losses = self._curves("training", self.pending, step)
        self._curves("schedule", [{"lr": rate, "seconds_a_step": seconds}], step)
        self.notify(f"step {step}/{self.steps}  {losses}  ({seconds:.3f} s a step, {left} left)")
        self.pending, self.since = [], time.monotonic()

    def validation(self, step: int, batches: Iterable[Numbers]) -> None:
        self.notify(f"validation at step {step}  {self._curves('validation', batches, step)}")

    def sheet(self, step: int, rows: list[Tensor]) -> None:
        pixels = contact_sheet(rows).numpy()
        with atomic(self.folder / "previews" / f"{step:07}.jpg") as temporary:
            Image.fromarray(pixels).save(temporary, quality=95, subsampling=0)
        self._event(step=step, summary=summary.image("preview", pixels, dataformats="HWC"))

    def close(self) -> None:
        self.writer.close()

    def _event(self, **fields: Any) -> None:
        self.writer.write(Event(wall_time=time.time(), **fields).SerializeToString())
        self.writer.flush()

    def _curves(self, group: str, entries: Iterable[Numbers], step: int) -> str:
        columns = defaultdict(list)
        for entry in entries:
            for name, value in entry.items():
                columns[name].append(value)
        for name, values in columns.items():
            self._event(step=step, summary=summary.scalar(f"{group}/{name}", fmean(values)))
        return "  ".join(f"{name} {fmean(values):.4g}" for name, values in columns.items())


def contact_sheet(rows: Sequence[Tensor], gap: int = 2) -> Tensor:
    """Rows of [batch, 1 | 3, H, W] -> uint8 [height, width, 3], with every cell as large as the largest."""
    size, columns = max(row.shape[2:] for row in rows), max(len(row) for row in rows)
    lines = []
    for row in rows:
        cells = F.interpolate(row.float().cpu().expand(-1, 3, -1, -1), size, mode="bilinear").nan_to_num().clamp(0, 1)
        lines.append(torch.cat(list(F.pad(cells, (gap,) * 4 + (0, 0, 0, columns - len(row)), value=1)), 2))
    return (torch.cat(lines, 1) * 255).round().byte().permute(1, 2, 0).contiguous()
