import numpy as np
import pytest
import torch
import torch.nn.functional as F

from mogao.color.palette import GRID
from mogao.render.reference import Surface, finish
from mogao.render.renderer import Coat
from mogao.render.wall import CRACKS, SIDE, UNIT, wall

WORN = Surface(0.2, 0.1, 0.1, 0.9, 0.8, 0.7, mottle=0.8, wear=0.9)
BARE = Surface(*[0.0] * 8)


def coat(h, w, seed=0):
    generator = torch.Generator().manual_seed(seed)
    drawing = torch.rand(1, 4, h, w, generator=generator) * 1.2 - torch.tensor([0.1, 0.1, 0.1, 0.8])[:, None, None]
    return Coat(drawing, torch.rand(*GRID, 4, generator=generator) * torch.tensor([0.1, -0.1, 0.1, 1]), WORN)


@pytest.mark.parametrize(
    ("drawn", "output"), [((37, 53), (37, 53)), ((37, 53), (61, 88)), ((20, 31), (141, 217)), ((2, 1100), (5, 2750))]
)
def test_the_fused_finish_equals_the_plain_one(drawn, output):
    sample = coat(*drawn)
    wanted = finish(sample.drawing, sample.table, sample.surface, *output)[0].permute(1, 2, 0).numpy()
    made = sample.render(output[1], output[0], 0, output[0], np.float32)
    assert np.abs(made - wanted).max() < 1 / 255
    assert np.abs(made - wanted).mean() < 1e-4


@pytest.mark.parametrize("size", [(150, 97), (20, 13)])
def test_strips_join_exactly(size):
    sample, (width, height) = coat(33, 51), size
    strips = [sample.render(width, height, top, min(5, height - top), np.uint16) for top in range(0, height, 5)]
    assert np.array_equal(np.concatenate(strips), sample.render(width, height, 0, height, np.uint16))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_whole_numbers_are_the_floats_rounded(dtype):
    sample = coat(16, 16)
    exact = sample.render(40, 40, 0, 40, np.float32) * np.iinfo(dtype).max
    assert np.abs(sample.render(40, 40, 0, 40, dtype) - exact).max() <= 0.51


def test_a_bare_surface_and_an_empty_table_change_nothing():
    rgb = torch.rand(1, 3, 9, 14, generator=torch.Generator().manual_seed(1))
    bare = Coat(F.pad(rgb, (0, 0, 0, 0, 0, 1), value=-1), torch.zeros(*GRID, 4), BARE)
    np.testing.assert_allclose(bare.render(14, 9, 0, 9, np.float32), rgb[0].permute(1, 2, 0), atol=1e-5)


def test_a_line_stays_crisp_when_enlarged():
    drawing = torch.ones(1, 4, 8, 16)
    drawing[:, 3] = (torch.arange(16) - 7.5) / 3
    row = Coat(drawing, torch.zeros(*GRID, 4), BARE).render(128, 64, 30, 1, np.float32)[0, :, 0]
    assert row[0] > 0.99
    assert row[-1] < 0.2
    assert ((row > 0.25) & (row < 0.9)).sum() <= 5  # against 8 pixels to each of the drawing's


def test_a_drawing_that_is_not_finite_stays_in_range():
    sample = coat(8, 8)
    sample.drawing[0, :, 2:4] = torch.nan
    sample.drawing[0, :, 6] = torch.inf
    made = sample.render(24, 24, 0, 24, np.float32)
    assert ((made >= 0) & (made <= 1)).all()


def test_the_wall_has_no_seam():
    planes = np.delete(wall()[:SIDE, :SIDE], CRACKS, 2) / UNIT
    np.testing.assert_allclose(planes.std((0, 1)), 1, atol=0.05)
    for axis in (0, 1):
        steps = np.abs(planes - np.roll(planes, 1, axis)).mean(1 - axis)
        assert (steps[0] < 1.25 * steps.mean(0)).all()
