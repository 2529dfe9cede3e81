import numpy as np
import pytest
import torch

from mogao.pipelines.video import tracking
from mogao.pipelines.video.optical_flow import Motion
from mogao.render.ground import Head, Subject

FRAME = np.zeros((96, 160, 3), np.uint8)


def ball(center, head=True):
    y, x = np.indices(FRAME.shape[:2]) + 0.5
    belief = (0.5 + (20 - np.abs(x + 1j * y - center)) / 8).clip(0, 1).astype(np.float32)
    return Subject(belief, [Head(center, 20)] * head)


def middle(subject):
    rows, columns = np.nonzero(subject.belief > 0.5)
    return complex(columns.mean() + 0.5, rows.mean() + 0.5)


@pytest.fixture
def track(monkeypatch):
    def track(found, speed=0j):
        """What a tracker makes of these findings, in a shot where everything moves at this speed."""
        findings, tracker = iter(found), tracking.Tracker()
        monkeypatch.setattr(tracking, "find_subject", lambda *_: next(findings))
        motion, kept = Motion(np.full((11, 19), -speed, np.complex64), 1, -speed, 1), torch.full((48, 80), 0.85)
        return [tracker.start(FRAME, None), *(tracker.follow(FRAME, None, motion, kept) for _ in found[1:])]

    return track


@pytest.mark.parametrize("seed", range(3))
def test_a_moving_subject_is_followed_without_its_jitter_and_without_lag(track, seed):
    path = 30 + 48j + 3 * np.arange(30)
    jitter = np.random.default_rng(seed).normal(size=(30, 2)) @ [1, 1j]
    followed = track([ball(center) for center in path + jitter], speed=3)
    for places in [middle(one) for one in followed], [one.heads[0].center for one in followed]:
        assert np.abs(np.diff(places - path)).mean() < np.abs(np.diff(jitter)).mean() / 4
        assert np.abs(places - path)[15:].max() < 1


def test_one_missed_frame_loses_neither_the_subject_nor_the_halo(track):
    missed = track([ball(80 + 48j), ball(80 + 48j), None])[-1]
    assert abs(middle(missed) - (80 + 48j)) < 0.5 and len(missed.heads) == 1


def test_a_subject_that_is_found_for_a_moment_does_not_flash(track):
    one = ball(80 + 48j)
    assert list(map(bool, track([None, one, one, None, None, one, one, one]))) == [False] * 7 + [True]


def test_when_the_subject_leaves_the_ground_is_bare_for_a_while(track):
    followed = track([ball(80 + 48j)] * 10 + [None] * 14)
    assert followed[18].belief.max() < 0.5 and not followed[18].heads and followed[-1] is None
