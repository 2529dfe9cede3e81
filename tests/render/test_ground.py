import numpy as np
import pytest
import torch
from scipy import ndimage

from mogao.render.ground import NIMBUS, Head, Subject, border_distance, on_ground
from mogao.render.layers import RenderLayers
from mogao.render.pigments import GRID
from mogao.render.renderer import Renderer
from mogao.settings import Settings

SIDE, GRAY = 200, 0.5
PIGMENTS = torch.tensor([[0.9, 0.9, 0.8], [0.6, 0.2, 0.2], [0.8, 0.7, 0.3], [0.2, 0.3, 0.5], [0.4, 0.7, 0.5]])
HEAD = Head(100 + 100j, 40)


def away(center, zoom=1):
    y, x = (np.indices((SIDE * zoom,) * 2) + 0.5) / zoom
    return np.abs(x + 1j * y - center)


def painted(subject, zoom=1, shares=(1, 1, 1, 1, 1), **controls):
    """A grey drawing in black ink, on a clean wall."""
    planes = torch.tensor([GRAY] * 3 + [-1])[None, :, None, None].repeat(1, 1, SIDE, SIDE)
    layers, settings = RenderLayers(planes, planes, torch.zeros(1, *GRID, 4), torch.zeros(1, 8)), Settings(**controls)
    layers = on_ground(layers, subject, PIGMENTS, torch.tensor(shares).float(), settings)
    return Renderer(settings)(layers, (SIDE * zoom,) * 2)[0].permute(1, 2, 0).numpy()


def disc(radius, heads=(), center=HEAD.center):
    return Subject(np.float32(away(center) < radius), list(heads))


@pytest.mark.parametrize("seed", range(4))
def test_the_border_is_measured_as_a_distance_transform_measures_it(seed):
    shape = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(SIDE, SIDE)), 20) > 0
    expected = np.where(shape, ndimage.distance_transform_edt(shape), 1 - ndimage.distance_transform_edt(~shape)) - 0.5
    found = border_distance(Subject(np.float32(shape), [], is_cut_out=True))[0, 0].numpy()
    assert np.abs(found - expected)[np.abs(expected) < 2].mean() < 0.3
    assert (np.sign(found) == np.sign(expected))[np.abs(expected) > 2].all()


@pytest.mark.parametrize("line", [1, 2.5])
def test_an_even_line_closes_the_subject_against_a_ground_of_the_exact_color(line):
    picture, distance = painted(disc(60), 4, ground="#a03020", line=line), away(HEAD.center, 4)
    assert np.allclose(picture[distance > 64] * 255, (0xA0, 0x30, 0x20), atol=0.5)
    assert np.allclose(picture[distance < 55], GRAY, atol=1e-3)
    ink = picture.max(2) < 0.2
    assert ndimage.label(~ink)[1] == 2
    rows, columns = np.nonzero(ink)
    sectors = np.histogram(np.arctan2(rows - 399.5, columns - 399.5), 24, (-np.pi, np.pi))[0]
    assert np.allclose(sectors / 16 / (2 * np.pi * 60 / 24), 2 * line, rtol=0.2)


def test_without_a_line_there_is_no_ink():
    assert painted(disc(30, [HEAD]), 2, ground="#fff", halo=True, line=0).max(2).min() > 0.35


def test_the_automatic_ground_is_the_main_pigment():
    assert np.allclose(painted(disc(30), shares=(1, 1, 1, 5, 1), ground="auto")[0, 0], PIGMENTS[3], atol=1e-3)


def test_a_halo_is_bands_of_pigment_closed_by_lines_and_lies_behind_the_head():
    picture = painted(disc(30, [HEAD]), 4, halo=True)
    radius, center = NIMBUS.radius * HEAD.radius, HEAD.center - 1j * NIMBUS.rise * HEAD.radius
    distance = away(center, 4)
    assert np.allclose(picture[(distance > radius + 2) | (away(HEAD.center, 4) < 27)], GRAY, atol=1e-3)
    edges = [share * radius for share, _ in NIMBUS.bands]
    for outer, inner, pigment in zip(edges, [*edges[1:], 40], PIGMENTS, strict=True):
        assert np.allclose(picture[np.abs(distance - (outer + inner) / 2) < 0.1], pigment, atol=0.03)
        assert picture[np.abs(distance - outer) < 0.1].max(1).mean() < 0.25


def test_the_lower_of_two_halos_hides_the_other():
    lower, nobody = Head(100 + 120j, 30), np.zeros((SIDE, SIDE), np.float32)
    alone, both = (painted(Subject(nobody, heads), halo=True) for heads in ([lower], [lower, Head(90 + 80j, 30)]))
    within = away(lower.center) < 1.3 * lower.radius
    assert np.allclose(both[within], alone[within], atol=1e-3) and not np.allclose(both, alone)


@pytest.mark.parametrize("center", [-500 - 500j, 0j, 199 + 260j])
def test_a_head_may_lie_at_or_beyond_the_edge(center):
    assert np.allclose(painted(disc(0, [Head(center, 30)]), halo=True)[100, 100], GRAY, atol=1e-3)
