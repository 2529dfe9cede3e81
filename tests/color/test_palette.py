import numpy as np
import pytest
import torch

from mogao.color.filters import LUMA
from mogao.color.palette import ColorSample, Palette, boost_contrast, find_palette
from mogao.render.layers import RenderLayers
from mogao.render.pigments import GRID, fit_table
from mogao.render.renderer import Renderer

RED, GREEN, CHALK, SOOT = (0.75, 0.25, 0.2), (0.2, 0.6, 0.5), (0.9, 0.87, 0.8), (0.12, 0.1, 0.1)


def painted(palette, colors, photo=None, mixing=0):
    colors = torch.as_tensor(colors)
    photo = torch.rand(500, 3, generator=torch.Generator().manual_seed(0)) if photo is None else photo
    table = fit_table(palette, ColorSample(photo, torch.full((len(photo),), 1 / len(photo))), mixing)
    drawing = torch.cat([colors.T, -torch.ones(1, len(colors))])[None, :, None].repeat(1, 1, 2, 1)
    return Renderer()(RenderLayers(drawing, drawing, table[None], torch.zeros(1, 8)))[0, :, 0].T.numpy()


def wall_of(*pigments):
    colors = torch.cat([torch.tensor(color).expand(count, 3) for color, count in pigments])
    return colors + 0.01 * torch.randn(colors.shape, generator=torch.Generator().manual_seed(0))


def test_a_rare_bright_pigment_is_found():
    palette = find_palette(wall_of((CHALK, 3500), (SOOT, 500), (RED, 80), (GREEN, 16)))
    for color in (RED, GREEN, CHALK, SOOT):
        assert (palette.pigments - torch.tensor(color)).norm(dim=1).min() < 0.04
    assert palette.shares.sum() == pytest.approx(1)


def test_colours_go_to_the_pigment_of_their_own_hue():
    palette = find_palette(wall_of((CHALK, 1000), (SOOT, 1000), (RED, 1000), (GREEN, 1000)))
    made = painted(palette, [(1.0, 0.0, 0.1), (0.25, 0.6, 0.1), (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)])
    nearest = np.linalg.norm(made[:, None] - np.array([RED, GREEN, CHALK, SOOT]), axis=2).argmin(1)
    assert nearest.tolist() == [0, 1, 2, 3]


def test_a_source_colour_chooses_the_pigment():
    pigments, source_colors = torch.tensor([RED, CHALK]), torch.tensor([(0.3, 0.5, 0.9), (0.9, 0.9, 0.9)])
    sky, cloud = painted(Palette(pigments, source_colors, torch.tensor([0.5, 0.5]), torch.tensor(0.0)), source_colors)
    np.testing.assert_allclose([sky, cloud], pigments, atol=0.06)


def test_skin_of_any_tone_takes_no_green():
    tones = torch.tensor(
        [(0.96, 0.8, 0.7), (0.85, 0.65, 0.5), (0.65, 0.45, 0.32), (0.4, 0.26, 0.19), (0.25, 0.16, 0.13)]
    )
    made = painted(find_palette(wall_of((GREEN, 3000), (CHALK, 300), (SOOT, 200), (RED, 100))), tones, photo=tones)
    assert (made[:, 0] > made[:, 1]).all()


@pytest.mark.parametrize("level", [0.0, 0.5, 1.0])
def test_a_blank_style_on_a_blank_photo_gives_a_finite_table(level):
    blank = torch.full((64, 3), level)
    table = fit_table(find_palette(blank), ColorSample(blank, torch.full((64,), 1 / 64)))
    assert table.shape == (*GRID, 4)
    assert table.isfinite().all()


def test_mixed_paint_keeps_more_of_the_modelling_than_flat_pigment():
    palette, ramp = find_palette(wall_of((CHALK, 1000), (SOOT, 1000))), torch.linspace(0, 1, 500)[:, None].repeat(1, 3)
    noisy = ramp[torch.randperm(500, generator=torch.Generator().manual_seed(0))]
    noisy[0] = torch.tensor(RED)  # In a photo with no colour, any tone may be skin, and keeps its modelling.
    flat, mixed = (np.diff(painted(palette, ramp[::10], noisy, mixing)[:, 1]) for mixing in (0, 1))
    assert flat.min() > -0.005 < mixed.min()
    assert np.median(mixed) > 2 * np.median(flat)


def test_boosted_pigments_are_further_apart_and_keep_their_order_and_hue():
    palette = find_palette(0.6 * wall_of((CHALK, 1000), (SOOT, 1000), (RED, 1000), (GREEN, 1000)))
    old, new = palette.pigments.numpy(), boost_contrast(palette).pigments.numpy()
    assert new.mean() > old.mean() and new.std() > 1.15 * old.std()
    assert np.array_equal(np.argsort(new @ LUMA), np.argsort(old @ LUMA))
    assert np.array_equal(new.argmax(1), old.argmax(1))
