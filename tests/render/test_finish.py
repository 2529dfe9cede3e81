import numpy as np
import pytest
import torch
import torch.nn.functional as F

from mogao.pipelines.canvas import Canvas
from mogao.render import finish, finish_fused
from mogao.render.contours import CONTOURS
from mogao.render.layers import RenderLayers, Surface
from mogao.render.pigments import GRID
from mogao.render.wall import IDENTITY, UNIT, Similarity, wall
from mogao.settings import Settings

WORN = Surface(0.2, 0.1, 0.1, 0.9, 0.8, 0.7, mottle=0.8, wear=0.9)
BACKENDS = pytest.mark.parametrize("backend", [finish, finish_fused], ids=["reference", "fused"])


def random_layers(h, w, batch=1, placement=IDENTITY):
    generator = torch.Generator().manual_seed(0)
    planes = torch.rand(batch, 4, h, w, generator=generator) * 1.2 - torch.tensor([0.1, 0.1, 0.1, 0.8])[:, None, None]
    table = torch.rand(batch, *GRID, 4, generator=generator) * torch.tensor([0.1, -0.1, 0.1, 1])
    return RenderLayers(planes, planes, table, torch.tensor([WORN, WORN[::-1]][:batch]), placement)


def bare(planes):
    return RenderLayers(planes, planes, torch.zeros(1, *GRID, 4), torch.zeros(1, 8))


@pytest.mark.parametrize("placement", [IDENTITY, Similarity(1, 1000.5 - 7j), Similarity(0.9 + 0.3j, -40 + 9j)])
@pytest.mark.parametrize(
    ("drawn", "size", "options"),
    [
        ((37, 53), (37, 53), {"clamp": False}),
        ((37, 53), (61, 88), {"rows": range(7, 40)}),
        ((20, 31), (141, 217), {}),
        ((2, 1100), (5, 2750), {}),
    ],
)
def test_the_fused_finish_equals_the_reference(drawn, size, options, placement):
    layers = random_layers(*drawn, batch=2, placement=placement).worn(None, seed=len(options))
    wanted, made = (backend.finish(layers, size, **options) for backend in (finish, finish_fused))
    assert made.shape == wanted.shape
    assert (made - wanted).abs().max() < 1 / 255
    assert (made - wanted).abs().mean() < 1e-4
    assert (made.min() < 0) == ("clamp" in options)


@pytest.mark.parametrize("size", [(150, 97), (20, 13)])
def test_strips_join_exactly(size):
    canvas, height = Canvas(random_layers(33, 51), Settings(), size, np.uint16), size[1]
    strips = [canvas.rows(top, min(5, height - top)) for top in range(0, height, 5)]
    assert np.array_equal(np.concatenate(strips), canvas.rows(0, height))


@BACKENDS
@pytest.mark.parametrize("dtype", [torch.uint8, torch.uint16])
def test_whole_numbers_are_the_floats_rounded(backend, dtype):
    layers = random_layers(16, 16)
    exact = backend.finish(layers, (40, 40)) * torch.iinfo(dtype).max
    assert (backend.finish(layers, (40, 40), dtype=dtype).float() - exact).abs().max() <= 0.51


@BACKENDS
def test_a_bare_surface_and_an_empty_table_change_nothing(backend):
    rgb = torch.rand(1, 3, 9, 14, generator=torch.Generator().manual_seed(1))
    torch.testing.assert_close(backend.finish(bare(F.pad(rgb, (0, 0, 0, 0, 0, 1), value=-1)), (9, 14)), rgb)


def test_a_line_stays_crisp_when_enlarged():
    planes = torch.ones(1, 4, 8, 16)
    planes[:, 3] = (torch.arange(16) - 7.5) / 3
    row = finish_fused.finish(bare(planes), (64, 128))[0, 0, 30]
    assert row[0] > 0.99
    assert row[-1] < 0.2
    assert ((row > 0.25) & (row < 0.9)).sum() <= 5  # against 8 pixels to each of the drawing's


@pytest.mark.parametrize("wear", [0, 0.55])
def test_at_the_zoom_of_a_poster_the_edge_of_a_line_is_at_most_three_pixels(wear):
    planes = torch.ones(1, 4, 8, 16)
    planes[:, 3] = CONTOURS.slope * (torch.arange(16) - 7.5)
    layers = bare(planes)._replace(surface=torch.tensor([[0, 0, 0, 1, 1, 1, 0.75, 0.55]])).worn(wear)
    profile = finish_fused.finish(layers, (96, 192))[0, 1].mean(0)  # The mean of the rows includes the raggedness.
    paper, ink = profile[70:90].mean(), profile[102:122].mean()
    share = (profile[90:102] - ink) / (paper - ink)
    assert 1 <= ((share > 0.1) & (share < 0.9)).sum() <= 3


def test_cropped_planes_and_any_width_give_the_same_pixels():
    layers = random_layers(9, 40)
    whole = layers.planes.contiguous(memory_format=torch.channels_last)
    for width in 2, 15, 16, 17, 33:
        crop = whole[..., :7, :width]
        made, wanted = (
            backend.finish(layers._replace(planes=crop, plain=crop), (7, width)) for backend in (finish_fused, finish)
        )
        assert (made - wanted).abs().max() < 1 / 255


def test_a_drawing_that_is_not_finite_stays_in_range():
    layers = random_layers(8, 8)
    layers.planes[0, :, 2:4] = torch.nan
    layers.planes[0, :, 6] = torch.inf
    made = finish_fused.finish(layers, (24, 24))
    assert ((made >= 0) & (made <= 1)).all()


@pytest.mark.parametrize("name", ["detail", "patches"])
def test_the_wall_has_no_seam(name):
    tile = getattr(wall(), name)
    assert np.array_equal(tile[0], tile[-1]) and np.array_equal(tile[:, 0], tile[:, -1])
    planes = tile[:-1, :-1, : 3 if name == "detail" else 4] / UNIT
    np.testing.assert_allclose(planes.std((0, 1)), 1, atol=0.05)
    for axis in (0, 1):
        steps = np.abs(planes - np.roll(planes, 1, axis)).mean(1 - axis)
        assert (steps[0] < 1.25 * steps.mean(0)).all()
