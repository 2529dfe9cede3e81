import numpy as np
import pytest
import torch

from mogao.media import vips
from mogao.media.arrays import as_picture, join
from mogao.pipelines.strips import paint_strips
from mogao.render.layers import RenderLayers
from mogao.render.pigments import GRID
from mogao.settings import Settings


def grays(working, levels):
    """Each style is one grey level, so that the right mixture can be worked out by hand."""
    layers = [torch.tensor([level / 255] * 3 + [-1])[None, :, None, None].repeat(1, 1, 2, 2) for level in levels]
    return [RenderLayers(planes, planes, torch.zeros(1, *GRID, 4), torch.zeros(1, 8)) for planes in layers]


PHOTO = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
RAMP = np.tile(np.linspace(-0.5, 1.5, 32).clip(0, 1), (24, 1))
LOWER = np.arange(24)[:, None].repeat(32, axis=1) >= 12


def paint(regions, photo=PHOTO, **controls):
    return join(paint_strips(as_picture(photo), regions, Settings(**controls), grays), len(photo))


@pytest.fixture(autouse=True)
def thin_strips(monkeypatch):
    monkeypatch.setattr(vips, "STRIP_PIXELS", 32 * 5)


@pytest.mark.parametrize("strength", [0, 0.4, 1])
@pytest.mark.parametrize(
    ("regions", "shares"),
    [
        ([(200, None)], [1]),
        ([(200, RAMP)], [RAMP]),
        ([(200, LOWER)], [LOWER]),
        ([(200, None), (40, RAMP)], [1 - RAMP, RAMP]),
        ([(200, RAMP), (40, 1 - RAMP)], [RAMP, 1 - RAMP]),
        ([(200, RAMP), (40, LOWER)], [RAMP * ~LOWER, LOWER]),
        ([(200, RAMP), (40, None)], [0, 1]),
    ],
    ids=["whole", "soft", "hard", "over a ground", "abutting", "overlapping", "covered"],
)
def test_regions_and_strength_mix_as_they_should(regions, shares, strength):
    shares = [strength * np.broadcast_to(share, RAMP.shape)[..., None] for share in shares]
    expected = PHOTO + sum(
        share * (level - PHOTO.astype(float)) for (level, _), share in zip(regions, shares, strict=True)
    )
    painted, untouched = paint(regions, strength=strength), sum(shares)[..., 0] == 0
    assert np.abs(painted - expected).max() <= 1
    assert np.array_equal(painted[untouched], PHOTO[untouched])


@pytest.mark.parametrize("strength", [0, 1])
def test_the_result_never_shares_memory_with_the_input(strength):
    photo = PHOTO[:3]
    assert not np.shares_memory(paint([(200, None)], photo, strength=strength), photo)
