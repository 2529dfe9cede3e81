from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import mogao
from mogao.pipelines import regions
from mogao.pipelines.subject.finding import find_subject
from mogao.settings import DEFAULTS

SAMPLES = Path(__file__).parents[2] / "samples"
BLUE = {"ground": "#2040c0", "wear": 0}
DISC = np.hypot(*(np.indices((256, 256)) - 128)) < 70
OUTSIDE, INSIDE = np.hypot(*(np.indices((256, 256)) - 128)) > 75, np.s_[100:156, 100:156]


def sample(name):
    return np.array(Image.open(SAMPLES / f"{name}.jpg").resize((256, 256)))


def traced():
    """The astronaut and her helmet, read off the picture."""
    mask = Image.new("1", (256, 256))
    corners = [(8, 256), (14, 140), (52, 104), (62, 88), (82, 84), (76, 44), (88, 16), (114, 8), (144, 22), (150, 48)]
    corners += [(136, 84), (150, 112), (176, 132), (184, 174), (222, 172), (254, 210), (254, 256)]
    ImageDraw.Draw(mask).polygon(corners, 1)
    return np.array(mask)


def is_blue(pixels):
    return (np.abs(pixels[..., :3] - np.array([0x20, 0x40, 0xC0])) <= 1).all(-1)


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.fixture(scope="module")
def stylizer():
    return mogao.Stylizer()


@pytest.mark.parametrize("style", ["dunhuang", "vangogh"])
def test_the_sitter_is_kept_and_the_rest_is_ground(stylizer, style):
    assert iou(~is_blue(stylizer(sample("astronaut"), style, **BLUE)), traced()) > 0.88


def test_a_halo_changes_only_what_is_round_the_head(stylizer):
    plain, haloed = (stylizer(sample("astronaut"), halo=halo).astype(int) for halo in (False, True))
    changed = np.abs(haloed - plain).max(2) > 1
    assert changed[50, [60, 165]].all() and not changed[30:60, 98:128].any() and not changed[135:].any()


def test_each_of_two_people_is_found_once():
    sitter = sample("astronaut")
    heads = find_subject(np.hstack([sitter, sitter[:, ::-1]])).heads
    left, right = sorted(heads, key=lambda head: head.center.real)
    assert abs(left.center - (113 + 50j)) < 10 and abs(right.center - (399 + 50j)) < 10 and 30 < left.radius < 50


@pytest.mark.parametrize("name", ["chelsea", "friends", "coffee", "rocket"])
def test_no_person_is_found_where_there_is_none(name):
    photo = Image.open(SAMPLES / f"{name}.jpg")
    photo.thumbnail((512, 512))
    assert find_subject(np.array(photo)) is None


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (2000, 3)])
def test_a_sliver_has_no_subject(shape):
    assert find_subject(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)) is None


@pytest.mark.parametrize(("controls", "message"), [({"ground": "auto"}, "no person"), ({"halo": True}, "no head")])
def test_without_a_subject_one_line_says_so_and_the_whole_picture_is_painted(stylizer, controls, message):
    with pytest.warns(UserWarning, match=message) as said:
        painted = stylizer(sample("coffee"), **controls)
    assert len(said) == 1 and np.array_equal(painted, stylizer(sample("coffee")))


@pytest.mark.parametrize("through", ["mask", "alpha"])
def test_without_a_person_the_mask_or_the_alpha_is_the_subject(stylizer, through):
    cup, cut_out = sample("coffee"), np.dstack([sample("coffee"), DISC * np.uint8(255)])
    painted = stylizer(cup, mask=DISC, **BLUE) if through == "mask" else stylizer(cut_out, **BLUE)
    assert is_blue(painted)[OUTSIDE].all() and not is_blue(painted)[INSIDE].any() and (painted[..., 3:] == 255).all()


def test_a_mask_of_something_else_still_limits_the_painting(stylizer):
    photo, left = sample("astronaut"), np.indices((256, 256))[1] < 100
    painted = stylizer(photo, mask=left, **BLUE)
    assert is_blue(painted)[:60, :60].all() and np.array_equal(painted[~left], photo[~left])


def test_a_cut_out_sitter_keeps_that_outline_and_gets_an_opaque_halo(stylizer):
    painted = stylizer(np.dstack([sample("astronaut"), traced() * np.uint8(255)]), halo=True)
    assert painted[50, [60, 165], 3].tolist() == [255, 255] and not painted[:150, 200:, 3].any()


def test_nothing_is_looked_for_with_both_controls_off(stylizer):
    arguments = sample("astronaut"), [stylizer.style("dunhuang")], [None], DEFAULTS, "photo"
    assert regions.draw_regions(*arguments, find=pytest.fail).layers[0].ground is None


def test_a_frame_with_nobody_in_it_does_not_end_a_video(stylizer):
    frames = [sample("astronaut"), sample("astronaut"), sample("coffee"), sample("astronaut")]
    with pytest.warns(UserWarning, match="no person"):
        grounds = [is_blue(frame) for frame in mogao.paint_frames(frames, stylizer=stylizer, halo=True, **BLUE)]
    assert [ground[:100, 200:].all() for ground in grounds] == [True, True, False, True]
