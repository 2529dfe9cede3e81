from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage

import mogao
from mogao.models.network import CLASSES
from mogao.pipelines.canvas import Canvas
from mogao.render.layers import Ground, RenderLayers, Surface
from mogao.render.pigments import GRID
from mogao.settings import Settings

BLACK, RED, CREAM = INKS = "1d1d1b", "c0392b", "f4ecd8"
SAMPLES = Path(__file__).parents[2] / "samples"


def layers_of(colors, ink=-1.0, **others):
    """`colors` is [h, w] of grey, or [h, w, 3]."""
    planes = np.empty((*colors.shape[:2], 4), np.float32)
    planes[..., :3], planes[..., 3] = np.atleast_3d(colors), ink
    planes, table = torch.from_numpy(planes).permute(2, 0, 1)[None], torch.zeros(1, *GRID, 4)
    surface = torch.tensor([Surface.of([0.3, 0.1, 0.1], [0.9, 0.8, 0.7], 0.7, 0.6)])
    return RenderLayers(planes, planes, table, surface, **others)


def which(pixels, inks=INKS):
    """Each pixel's place in `inks`, or -1."""
    same = (pixels[..., None, :] == [list(bytes.fromhex(ink)) for ink in inks]).all(-1)
    return np.where(same.any(-1), same.argmax(-1), -1)


def printed(layers, zoom=1, inks=INKS, wear=0):
    height, width = (zoom * side for side in layers.planes.shape[2:])
    return Canvas(layers, Settings(palette=inks, wear=wear), (width, height)).rows(0, height)


@pytest.mark.parametrize(("seed", "size"), [(0, 90), (1, 256), (2, 600)])
def test_nine_pixels_in_ten_are_an_ink(seed, size):
    rng = np.random.default_rng(seed)
    inks = [rng.bytes(3).hex() for _ in range(2 + 3 * seed)]
    photo = Image.open(SAMPLES / "china.jpg").crop((100, 50, 400, 350))
    found = which(np.array(mogao.stylize(photo, "vangogh", palette=inks, wear=0, size=size, brush=2)), inks)
    assert (found >= 0).mean() > 0.9 and len(np.unique(found[found >= 0])) >= min(len(inks), 6)


def test_a_soft_edge_is_sharp_at_any_size_with_no_fringe_and_no_specks():
    y, x = np.mgrid[:64, :64]
    grey = ndimage.gaussian_filter(np.where(np.hypot(x - 30, y - 30) < 18, 0.1, 0.9), 0.8)
    grey[58:60, 58:60] = 0.1
    found = which(printed(layers_of(grey), zoom=10))
    assert not (found == INKS.index(RED)).any()
    assert ndimage.label(found == 0)[1] == 1 and (found == 0).sum() == pytest.approx(np.pi * 180**2, rel=0.04)
    assert (found < 0).sum() < 2 * (2 * np.pi * 180)


def test_a_dull_picture_uses_every_ink_in_the_order_of_their_tones():
    found = which(printed(layers_of(np.linspace(0.3, 0.7, 90)[None].repeat(20, 0))))[10]
    found = found[found >= 0]
    assert (np.diff(found) >= 0).all() and np.bincount(found).min() > 12


def test_the_line_is_the_darkest_ink_and_a_blank_picture_the_lightest():
    ink = 1 - 0.5 * np.abs(np.arange(40) - 20)
    found = which(printed(layers_of(np.ones((30, 40)), ink), inks=INKS[::-1]))
    assert (found[:, 19:22] == 0).all() and (found[:, :17] == 2).all()


def test_a_dark_face_in_a_side_light_takes_one_ink_that_its_eyes_show_on():
    colors, classes = np.full((96, 96, 3), 0.9), torch.zeros(1, len(CLASSES), 12, 12)
    colors[16:80, 16:80] = np.linspace(0.7, 1.3, 64)[:, None] * [0.3, 0.2, 0.15]
    colors[40:44, 32:38] *= 0.4
    classes[0, CLASSES.index("skin"), 2:10, 2:10] = 1
    found = which(printed(layers_of(colors, classes=classes), inks=(BLACK, CREAM)))
    assert (found[50:74, 22:74] == INKS.index(CREAM)).all() and found[42, 35] == 0


def test_a_ground_takes_the_nearest_ink():
    cover = torch.arange(40.0).expand(1, 1, 30, 40) - 20
    ground = Ground(layers_of(np.full((30, 40, 3), [0.63, 0.19, 0.13])).planes, cover)
    found = which(printed(layers_of(np.ones((30, 40)), ground=ground)))
    assert (found[:, 24:] == INKS.index(RED)).all() and (found[:, :17] == INKS.index(CREAM)).all()


def test_strips_join_and_the_wall_wears_the_inks():
    layers = layers_of(ndimage.gaussian_filter(np.random.default_rng(0).random((40, 50)), 4) * 8 - 3.5)
    canvas, worn = Canvas(layers, Settings(palette=INKS), (150, 120)), printed(layers, 3, wear=None)
    assert np.array_equal(np.concatenate([canvas.rows(0, 47), canvas.rows(47, 73)]), worn)
    assert 0.5 < np.abs(worn - printed(layers, 3).astype(int)).mean() < 25


def test_the_frames_of_a_still_shot_keep_their_inks():
    frame = np.array(Image.open(SAMPLES / "chelsea.jpg").resize((96, 64)))
    first, second = (which(one) for one in mogao.paint_frames([frame, frame], palette=INKS, wear=0))
    assert (first >= 0).mean() > 0.9 and (first == second).mean() > 0.98
