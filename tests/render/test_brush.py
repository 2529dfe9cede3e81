import math

import pytest
import torch
import torch.nn.functional as F

from mogao.models.brush import Brush
from mogao.models.network import CELL
from mogao.render.brush import REACH, SPRITES, _laid, lay_strokes

UNPULLED = {"level": 0, "slant": 0, "swirl": 0, "scatter": 0}


def painted(drawing, angle=0.3, strength=1, opacity=1, **traits):
    height, width = drawing.shape[2:]
    fields = torch.tensor([math.cos(2 * angle), math.sin(2 * angle), strength, opacity])[None, :, None, None]
    noise = torch.randn(1, 1, height, width, generator=torch.Generator().manual_seed(0))
    return lay_strokes(drawing, fields.expand(1, 4, height // CELL, width // CELL), noise, Brush(**traits).traits())


def test_laying_sprites_is_a_transposed_convolution():
    torch.manual_seed(0)
    side = CELL * (2 * REACH + 1)
    amounts, sprites = torch.randn(1, 2, 5, 9, SPRITES), torch.randn(SPRITES, side, side)
    wanted = F.conv_transpose2d(amounts[0].permute(0, 3, 1, 2), sprites[:, None], stride=CELL, padding=CELL * REACH)
    torch.testing.assert_close(_laid(amounts, sprites)[0], wanted[:, 0], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("degrees", [0, 40, 90, 135])
def test_strokes_run_the_way_that_they_are_told(degrees):
    angle = math.radians(degrees)
    light = painted(torch.full((1, 4, 96, 96), 0.5), angle, length=24, width=5, **UNPULLED)[0, 1]
    dy, dx = torch.gradient(light)
    found = torch.atan2((-2 * dx * dy).sum(), (dy * dy - dx * dx).sum())
    assert math.cos(found - 2 * angle) > math.cos(math.radians(2 * 10))


def test_no_opacity_leaves_the_drawing_and_no_strength_leaves_a_flat_colour():
    drawing, flat = torch.rand(1, 4, 20, 36), torch.full((1, 4, 20, 36), 0.3)
    torch.testing.assert_close(painted(drawing, opacity=0), drawing)
    torch.testing.assert_close(painted(flat, strength=0), flat)


def test_strokes_mostly_stay_when_the_noise_moves_by_a_pixel():
    torch.manual_seed(0)
    flat, fields, noise = torch.full((1, 4, 128, 128), 0.5), torch.ones(1, 4, 32, 32), torch.randn(1, 1, 128, 128)
    pair = [lay_strokes(flat, fields, noise.roll(shift, 3), Brush().traits())[0, 1].flatten() for shift in (0, 1)]
    assert torch.stack(pair).corrcoef()[0, 1] > 0.4


def test_strokes_do_not_cross_a_strong_edge():
    drawing = torch.zeros(1, 4, 64, 64)
    drawing[:, :3, :, 32:] = 1
    assert (painted(drawing, angle=0, length=26) - drawing)[:, :3].abs().max() < 0.15
