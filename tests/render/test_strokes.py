import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from skimage.feature import structure_tensor

from mogao.color.filters import blur
from mogao.render import strokes, strokes_fused
from mogao.render.stroke_texture import TEXTURE_SIDE, make_stroke_texture
from mogao.render.wall import IDENTITY, Similarity


def seeded(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(sum(shape)))


def hatched(degrees, period=10):
    angle, places = math.radians(degrees), torch.arange(256.0)
    across = places[:, None] * math.cos(angle) - places * math.sin(angle)
    return (0.5 + 0.2 * (2 * math.pi * across / period).sin()).expand(1, 3, -1, -1)


def oriented(degrees, cells=48):
    doubled = math.radians(2 * degrees)
    return torch.tensor([math.cos(doubled), math.sin(doubled), 1.2, 1])[None, :, None, None].repeat(1, 1, cells, cells)


def fused(drawing, stroke_map, texture, scale=1.0, placement=IDENTITY):
    planes = strokes_fused.lay_stroke_texture(
        drawing.clone(), stroke_map, texture[None], torch.tensor(scale), placement
    )
    return planes[0].permute(1, 2, 0).numpy()


def off_course(plane, degrees):
    rr, rc, cc = (x.mean() for x in structure_tensor(plane, 1, mode="nearest", order="rc"))
    return abs((math.degrees(math.atan2(-2 * rc, rr - cc)) / 2 - degrees + 90) % 180 - 90)


@pytest.mark.parametrize(("cells", "scale"), [((2, 2), 1.0), ((9, 131), 1.7), ((23, 6), 0.7)])
@pytest.mark.parametrize("placement", [IDENTITY, Similarity(0.9 + 0.3j, 5 - 20j)])
def test_the_fused_strokes_equal_the_reference(cells, scale, placement):
    drawing, stroke_map = seeded(1, 4, 4 * cells[0], 4 * cells[1]), 2.4 * seeded(1, 4, *cells) - 1.2
    texture = make_stroke_texture(blur(seeded(1, 3, 256, 256), 1.0))
    wanted = strokes.lay_stroke_texture(drawing, stroke_map, texture[None], torch.tensor(scale), placement)
    assert (wanted - drawing).abs().max() > 0.02
    np.testing.assert_allclose(
        fused(drawing, stroke_map, texture, scale, placement), wanted[0].permute(1, 2, 0), atol=2e-4
    )


@pytest.mark.parametrize(("theirs", "ours"), [(0, 0), (70, 0), (20, 45), (110, 90), (45, 160)])
def test_marks_follow_the_drawing_whichever_way_they_ran_in_the_style(theirs, ours):
    made = fused(torch.full([1, 4, 192, 192], 0.5), oriented(ours), make_stroke_texture(hatched(theirs)))
    assert off_course(made[..., 0], ours) < 8
    assert made[..., :3].mean() == pytest.approx(0.5, abs=0.01)
    assert (made[..., 3] == 0.5).all()


def test_a_coarser_style_gives_coarser_marks():
    fine, coarse = (make_stroke_texture(hatched(30, period))[..., 0] for period in (5, 10))
    assert fine.diff(dim=0).std() / fine.std() > 1.5 * coarse.diff(dim=0).std() / coarse.std()


def test_marks_move_with_the_wall_and_keep_their_course_when_it_turns():
    gray, texture = torch.full([1, 4, 192, 192], 0.5), make_stroke_texture(hatched(0))
    still, moved = (
        fused(gray, oriented(45), texture, placement=placement) for placement in (IDENTITY, Similarity(1, 7 + 3j))
    )
    np.testing.assert_allclose(moved[:-3, :-7], still[3:, 7:], atol=1e-3)
    assert off_course(fused(gray, oriented(45), texture, placement=Similarity(np.exp(0.4j), 0))[..., 0], 45) < 8


def test_a_map_that_is_not_finite_reads_nothing_out_of_bounds():
    stroke_map = oriented(0, 4)
    stroke_map[0, :, 1], stroke_map[0, :, 2] = torch.nan, torch.inf
    assert np.abs(fused(torch.zeros(1, 4, 16, 16), stroke_map, make_stroke_texture(hatched(0)))).max() < 1


def test_a_texture_has_no_seam():
    texture = make_stroke_texture(blur(seeded(1, 3, 256, 256), 1.5))
    for axis in (0, 1):
        steps = texture.diff(dim=axis).abs().mean((1 - axis, 2))
        assert steps[TEXTURE_SIDE - 1] < 1.3 * steps.mean()


def test_a_subject_on_a_smooth_ground_leaves_no_marks():
    figure = F.pad(seeded(1, 3, 8, 8).repeat_interleave(8, 2).repeat_interleave(8, 3), [96] * 4, value=0.4)
    assert make_stroke_texture(figure).abs().max() < 0.005
