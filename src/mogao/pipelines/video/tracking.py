"""The subject of a shot, held steady from frame to frame."""

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from mogao.pipelines.subject.finding import find_subject
from mogao.pipelines.video.optical_flow import PATCH, STEP, Motion, warp
from mogao.render.ground import Head, Subject

_LEAST_KEPT = 0.35  # The outline takes at least this much from the frame before, even where the photo has changed.
_CONFIRMING = 3  # Someone who enters an empty shot must be found this often, so that a slip does not flash.
_PATIENCE = 6  # A head that is lost keeps its halo for this many frames.
_FOLLOWING = 0.08  # the share of the way that a halo goes to where its head is found,
_LAG = 0.8  # and the distance, in its radii, from which it goes all the way


class Tracker:
    """When the subject leaves, the ground stays bare for as many frames as the subject was there."""

    def __init__(self) -> None:
        self._subject: Subject | None = None
        self._missed: list[int] = []  # for each head, the frames since it was found
        self._credit = 0  # the frames with a subject, less those without

    def start(self, working: np.ndarray, masked: np.ndarray | None) -> Subject | None:
        """`find_subject`, for the first frame of a shot."""
        found = find_subject(working, masked)
        self._credit = _CONFIRMING if found else 0
        return self._adopt(found)

    def follow(self, working: np.ndarray, masked: np.ndarray | None, motion: Motion, kept: Tensor) -> Subject | None:
        """For a later frame. `kept`, [h, w] at any size, is how much each place takes from the frame before."""
        old = self._subject
        expected = [_moved(head, motion) for head in old.heads] if old else []
        found = find_subject(working, masked, expected)
        if old and found and not (old.is_cut_out or found.heads):
            found = None  # A mask that has limited the painting does not become its subject.
        self._credit = max(self._credit + (1 if found else -1), 0)
        if old is None or not self._credit:
            return self._adopt(found if self._credit >= _CONFIRMING else None)
        new = found or Subject(np.zeros_like(old.belief), [], old.is_cut_out)
        if not new.is_cut_out:
            warped = warp(old.belief[..., None].repeat(4, 2), motion)[..., 0]
            share = F.interpolate(kept.clamp(min=_LEAST_KEPT)[None, None], warped.shape)[0, 0].numpy()
            new = new._replace(belief=new.belief + share * (warped - new.belief))
        self._subject = new._replace(heads=self._steadied(new, expected))
        return self._subject

    def _adopt(self, subject: Subject | None) -> Subject | None:
        self._subject, self._missed = subject, [0] * len(subject.heads if subject else [])
        return subject

    def _steadied(self, new: Subject, expected: list[Head]) -> list[Head]:
        unmatched, tracks = list(new.heads), []
        for old, missed in zip(expected, self._missed, strict=True):
            if match := next(filter(old.is_near, unmatched), None):
                unmatched.remove(match)
                tracks.append((_towards(old, match), 0))
            elif missed < _PATIENCE and old.lies_on(new.belief) and not any(map(old.is_near, new.heads)):
                tracks.append((old, missed + 1))
        self._missed = [missed for _, missed in tracks] + [0] * len(unmatched)
        return [head for head, _ in tracks] + unmatched


def _moved(head: Head, motion: Motion) -> Head:
    """By the median flow of the patches on it."""
    rows, columns = np.indices(motion.flow.shape)
    away = np.abs(STEP * (columns + 1j * rows) + PATCH * (0.5 + 0.5j) - head.center)
    flow = motion.flow[away <= max(head.radius / 2, away.min())]
    return Head(head.center - complex(np.median(flow.real), np.median(flow.imag)), head.radius / abs(motion.turn))


def _towards(old: Head, new: Head) -> Head:
    miss = (abs(new.center - old.center) + abs(new.radius - old.radius)) / (_LAG * old.radius)
    share = min(_FOLLOWING + miss**2, 1)
    return Head(old.center + share * (new.center - old.center), old.radius + share * (new.radius - old.radius))
