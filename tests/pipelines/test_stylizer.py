import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from scipy.ndimage import label, uniform_filter

import mogao
from mogao.color.hsv import GRAY, to_hsv
from mogao.color.spaces import delta_e, srgb_to_lab
from mogao.models.catalog import SHIPPED
from mogao.models.dh_mamba import DhMamba, DhMambaConfig
from mogao.models.weights import save_weights
from mogao.pipelines.drawing import draw
from mogao.styles.catalog import BUILT_IN

SAMPLES = Path(__file__).parents[2] / "samples"
QUICK = {"brush": 3}


@pytest.fixture(scope="module")
def stylizer():
    return mogao.Stylizer()


@pytest.fixture(scope="module")
def photo():
    return np.array(Image.open(SAMPLES / "china.jpg").resize((240, 160)))


def apart(a, b):
    return np.abs(a.astype(float) - b).mean()


def hsv(pixels):
    return [plane.numpy() for plane in to_hsv(torch.from_numpy(pixels).flatten(0, 1))]


def test_every_kind_of_picture_comes_back_as_itself(stylizer, photo, tmp_path):
    wanted = stylizer(photo, **QUICK)
    assert wanted.shape == photo.shape
    assert apart(wanted, photo) > 10
    Image.fromarray(photo).save(tmp_path / "photo.png")
    for source in (Image.fromarray(photo), tmp_path / "photo.png", str(tmp_path / "photo.png")):
        assert np.array_equal(mogao.stylize(source, **QUICK).convert("RGB"), wanted)
    tensor = torch.from_numpy(photo).permute(2, 0, 1)
    assert torch.equal(stylizer(tensor, **QUICK), torch.from_numpy(wanted).permute(2, 0, 1))
    assert stylizer(tensor > 99, **QUICK).dtype == torch.uint8
    floats = stylizer((tensor[None] / 255).double().requires_grad_(), **QUICK)
    assert (floats.shape, floats.dtype) == ((1, 3, 160, 240), torch.float64)
    assert apart(floats[0].permute(1, 2, 0).numpy() * 255, wanted) < 2


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (3000, 1), (17, 33)])
def test_any_shape_paints(stylizer, shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert stylizer(pixels, pixels, brush=4).shape == pixels.shape


def test_painting_repeats_and_leaves_the_input_and_the_random_state_alone(photo):
    before, state = photo.copy(), torch.get_rng_state()
    assert np.array_equal(mogao.Stylizer()(photo, **QUICK), mogao.Stylizer()(photo, **QUICK))
    assert np.array_equal(photo, before)
    assert torch.equal(torch.get_rng_state(), state)


def test_threads_may_share_a_stylizer(stylizer, photo):
    photos = [photo, photo[::-1], photo[:, ::-1], 255 - photo]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda pixels: stylizer(pixels, **QUICK), photos))
    assert all(np.array_equal(made, stylizer(pixels, **QUICK)) for made, pixels in zip(together, photos, strict=True))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_paints_or_says_why_not(stylizer, photo):
    def child():
        assert apart(stylizer(whole), wanted) < 0.5
        for source in (photo, SAMPLES / "china.jpg"):
            with pytest.raises(mogao.MogaoError, match="spawn"):
                stylizer(source)

    whole, threads = np.array(Image.fromarray(photo).resize((256, 170))), torch.get_num_threads()
    torch.set_num_threads(2)
    wanted, _ = stylizer(whole), stylizer(photo)
    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    torch.set_num_threads(threads)
    process.join(60)
    assert process.exitcode == 0


@pytest.mark.parametrize("color", [(0, 0, 0), (255, 255, 255), (255, 0, 0), (12, 10, 14)])
def test_a_style_of_one_flat_colour_leaves_the_picture_visible(stylizer, photo, color):
    made = stylizer(photo, np.full((8, 8, 3), color, np.uint8), **QUICK)
    assert srgb_to_lab(made)[..., 0].std() > 12


def test_the_built_in_styles_all_differ(stylizer, photo):
    paintings = {name: stylizer(photo, name, **QUICK) for name in BUILT_IN}
    assert [pair for pair in combinations(BUILT_IN, 2) if apart(*map(paintings.get, pair)) < 4] == []


def test_the_line_style_is_a_black_line_on_white(stylizer):
    disc = np.where(np.hypot(*(np.indices((256, 256)) - 127.5))[..., None] < 70, (200, 60, 40), (90, 150, 220))
    made, off = stylizer(np.uint8(disc), "line"), np.abs(np.hypot(*(np.indices((256, 256)) - 127.5)) - 70)
    assert made[off > 5].min() == 255 and made.min() == 0
    assert label(made[..., 0] > 128)[1] == 2  # an inside and an outside


def test_a_model_that_is_given_draws_the_built_in_styles(stylizer):
    given = mogao.Stylizer(SHIPPED)
    assert given.style("dunhuang").parts[0].network is given.network
    assert stylizer.style("dunhuang").parts[0].network.config.contours


def test_a_picture_lends_its_colours(stylizer, photo):
    ramp = np.linspace(0.2, 1, 64)[:, None, None] * np.ones((64, 64, 1))
    blue, red = (stylizer(photo, ramp * color, **QUICK).mean((0, 1)) for color in ((0.3, 0.5, 1), (1, 0.5, 0.3)))
    assert blue[2] > blue[0] + 20
    assert red[0] > red[2] + 20


def test_a_brushed_picture_lends_its_strokes_and_a_blend_has_its_share_of_them(stylizer):
    sky, brushed = np.full((256, 256, 3), (120, 150, 200), np.uint8), stylizer.style(SAMPLES / "picos.jpg")
    styles = "dunhuang", stylizer.blend([("dunhuang", 1), (brushed, 1)]), brushed
    flat, half, full = (draw(sky, stylizer.style(s)).planes[0, 1].std() for s in styles)
    assert full > 5 * flat
    assert 0.4 * full < half < 0.6 * full


@pytest.mark.parametrize("side", [300, 700])
def test_a_style_with_pure_black_paints_at_any_size(stylizer, photo, side):
    stripes = np.where(np.arange(side)[:, None, None] % 23 < 9, 0, np.full((side, side, 3), (255, 160, 120), np.uint8))
    assert srgb_to_lab(stylizer(photo, stripes, **QUICK))[..., 0].mean() > 30


def test_a_grey_style_gives_a_grey_picture(stylizer, photo):
    made = stylizer(photo, Image.open(SAMPLES / "picos.jpg").convert("L"), **QUICK)
    assert np.ptp(made, axis=2).max() <= 2


def test_strength_goes_steadily_from_the_photo(stylizer, photo):
    changes = [apart(stylizer(photo, strength=strength, **QUICK), photo) for strength in (0, 0.25, 0.5, 0.75, 1)]
    assert changes[0] == 0
    np.testing.assert_allclose(np.diff(changes), changes[-1] / 4, rtol=0.1)


def test_without_colour_only_the_brushwork_is_taken(stylizer, photo):
    def chroma_error(color):
        made = stylizer(photo, "earth-red", color=color)
        return np.abs(uniform_filter((srgb_to_lab(made) - srgb_to_lab(photo))[..., 1:], (9, 9, 1))).mean()

    errors = [chroma_error(color) for color in (0, 0.5, 1)]
    assert errors[0] < 2
    assert all(more > less + 2 for less, more in pairwise(errors))
    assert apart(stylizer(photo, color=0, **QUICK), photo) > 5


@pytest.mark.parametrize("channel", range(3))
def test_hue_saturation_and_value_each_move_their_own_channel(stylizer, photo, channel):
    pixels = photo / np.float32(255)
    control = {("hue", "saturation", "value")[channel]: 0}
    full, plain, made = (hsv(stylizer(pixels, "blue-green", **c, **QUICK)) for c in ({}, {"color": 0}, control))
    colored = (plain[1] * plain[2] > GRAY) & (full[1] * full[2] > 0.02)  # A grey has no hue to keep.
    for i in range(3):
        error = np.abs(made[i] - (plain if i == channel else full)[i])
        assert (np.minimum(error, 1 - error) if i == 0 else error)[colored].max() < 1e-3
    assert np.abs(made[channel] - full[channel]).mean() > 0.03


def test_a_mask_leaves_the_rest_untouched_and_each_takes_a_style(stylizer, photo):
    left = np.zeros(photo.shape[:2], np.float32)
    left[:, :100], left[:, 100:110] = 1, 0.5
    red, green = (stylizer(photo, name, **QUICK) for name in ("earth-red", "blue-green"))
    masked = stylizer(photo, "earth-red", left, **QUICK)
    assert np.array_equal(masked[:, 110:], photo[:, 110:])
    assert np.array_equal(masked[:, :100], red[:, :100])
    assert apart(masked[:, 100:110], (photo / 2 + red / 2)[:, 100:110]) < 0.6
    both = stylizer.paint_regions(photo, zip(("earth-red", "blue-green"), (left, 1 - left), strict=True), **QUICK)
    assert np.array_equal(both[:, :100], red[:, :100])
    assert np.array_equal(both[:, 110:], green[:, 110:])


def test_a_blend_lies_between_its_styles(stylizer, photo):
    def blend(red, green):
        return stylizer(photo, stylizer.blend([("earth-red", red), ("blue-green", green)]), **QUICK)

    assert np.array_equal(blend(2, 0), stylizer(photo, "earth-red", **QUICK))
    assert apart(blend(3, 1), 0.75 * blend(1, 0) + 0.25 * blend(0, 1)) < 0.15 * apart(blend(1, 0), blend(0, 1))


def test_a_print_reduced_is_its_preview(stylizer):
    path = SAMPLES / "picos.jpg"
    preview = stylizer(path, size=1024)
    reduced = stylizer(path, size=2600).resize(preview.size, Image.LANCZOS)
    assert delta_e(*(srgb_to_lab(np.array(x)[::3, ::3]) for x in (preview, reduced))).mean() <= 3
    a, b = (np.array(x.convert("L"), float) for x in (preview, reduced))
    ma, mb, aa, bb, ab = (uniform_filter(x, 7) for x in (a, b, a * a, b * b, a * b))
    ssim = (2 * ma * mb + 6.5) * (2 * (ab - ma * mb) + 58.5) / (ma**2 + mb**2 + 6.5) / (aa + bb - ma**2 - mb**2 + 58.5)
    assert ssim.mean() >= 0.9


def test_the_style_is_as_strong_at_the_end_as_at_the_start(stylizer, photo):
    row = np.tile(photo[:, :160], (1, 8, 1))
    changes = np.abs(stylizer(row, brush=2).astype(float) - row).reshape(160, 8, -1).mean((0, 2))
    np.testing.assert_allclose(changes, changes.mean(), rtol=0.1)


def test_a_clear_sky_gets_no_line_band_or_frame(stylizer):
    sky = np.linspace((0.35, 0.55, 0.85), (0.8, 0.88, 0.95), 320)[:, None].repeat(512, 1)
    light = srgb_to_lab(stylizer(sky))[..., 0]
    assert np.abs(np.diff(light.mean(1))).max() < 1
    assert np.abs(light.mean(0) - light.mean()).max() < 2
    uncracked = srgb_to_lab(stylizer(sky, wear=0.15))[..., 0]
    assert not (uncracked < uncracked.mean(1, keepdims=True) - 15).any()


def test_a_dusk_gradient_has_no_stripe(stylizer):
    dusk = np.linspace((0.1, 0.15, 0.4), (1.0, 0.65, 0.3), 320)[:, None].repeat(512, 1)
    rows = srgb_to_lab(stylizer(dusk).mean(1))
    assert delta_e(rows[8:], rows[:-8]).max() < 3 * delta_e(*srgb_to_lab([dusk[8:, 0], dusk[:-8, 0]])).max()


def test_black_is_an_even_dark_wall(stylizer):
    assert stylizer(np.zeros((256, 256, 3), np.uint8))[..., 1].std() < 9


def test_an_underexposed_photo_keeps_its_ink(stylizer, photo):
    def ink(pixels):
        return (draw(pixels, stylizer.style("dunhuang")).planes[0, 3] > 0).sum()

    assert ink(photo // 5) > 0.5 * ink(photo)


def test_a_network_that_gives_a_finished_picture_paints_too(stylizer, photo, tmp_path):
    network = DhMamba(DhMambaConfig(dims=(8,), depths=(1,), decoder_depths=(0,), state=2))
    torch.nn.init.constant_(network.head[-1].bias, 0.25)
    save_weights(network, tmp_path / "weights.safetensors")
    other = mogao.Stylizer(tmp_path)
    assert (other(photo, **QUICK) == round(0.75 * 255)).all()
    with pytest.raises(mogao.MogaoError, match="encoded by other weights"):
        other(photo, stylizer.style("dunhuang"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"style": "dunhaung"}, "no style or file called dunhaung"),
        ({"style": SAMPLES}, "is a folder"),
        ({"style": np.zeros((8, 8, 4), np.uint8)}, "wholly transparent"),
        ({"style": torch.zeros(2, 3, 8, 8)}, "one picture"),
        ({"strength": 2}, "strength should be less than or equal to 1"),
        ({"colour": 0}, "no control called colour"),
        ({"device": "abacus"}, "no device called abacus"),
        ({"model": "nothing.safetensors"}, "no such weights file"),
    ],
)
def test_a_mistake_is_named(photo, options, cause):
    with pytest.raises(mogao.MogaoError, match=cause):
        mogao.stylize(photo, **options)


@pytest.mark.parametrize("weights", [(0, 0), (-1, 2), (float("nan"), 1)])
def test_a_blend_needs_sound_weights(stylizer, weights):
    with pytest.raises(mogao.MogaoError, match="a blend needs"):
        stylizer.blend(list(zip(("dunhuang", "oxidized"), weights, strict=True)))


def test_a_blend_takes_styles_alone_and_a_mapping(stylizer):
    wanted = stylizer.blend([("dunhuang", 1), ("oxidized", 1)]).fingerprint
    for parts in ["dunhuang", "oxidized"], {"dunhuang": 2, "oxidized": 2}, iter([("dunhuang", 1), "oxidized"]):
        assert stylizer.blend(parts).fingerprint == wanted
    for parts in "dunhuang", [], [(1, "dunhuang")], [("dunhuang", "1")], [("dunhuang", 1, 2)], None:
        with pytest.raises(mogao.MogaoError, match="a blend needs"):
            stylizer.blend(parts)


def test_a_batch_is_painted_as_its_pictures_are(stylizer, photo):
    pixels, masks = np.stack([photo, photo[::-1]]), np.stack([photo[..., :1] > 100, photo[..., :1] < 150])
    wanted = np.stack([stylizer(x, 255 - x, mask, **QUICK) for x, mask in zip(pixels, masks, strict=True)])
    assert np.array_equal(stylizer(pixels, 255 - pixels, masks, **QUICK), wanted)
    tensors = [torch.from_numpy(x).permute(0, 3, 1, 2) for x in (pixels, 255 - pixels, masks)]
    assert np.array_equal(stylizer(*tensors, **QUICK).permute(0, 2, 3, 1), wanted)
    assert np.array_equal(stylizer(pixels, mask=masks[0], **QUICK)[1], stylizer(pixels[1], mask=masks[0], **QUICK))
    with pytest.raises(mogao.MogaoError, match="a batch of 4 cannot go with a batch of 2"):
        stylizer(pixels, mask=masks.repeat(2, 0))
    with pytest.raises(mogao.MogaoError, match="give a batch of masks as"):
        stylizer(tensors[0], mask=tensors[2][:, 0])


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
@pytest.mark.parametrize("style", ["dunhuang", "vangogh", SAMPLES / "china.jpg"], ids=["mural", "painter", "picture"])
def test_a_gpu_paints_what_a_cpu_does(stylizer, photo, style):
    assert apart(mogao.Stylizer(device="cuda")(photo, style), stylizer(photo, style)) < 2


def test_a_pen_sketch_gives_line_in_its_ink_on_its_paper():
    sketch, rng = Image.new("RGB", (400, 400), "#f0e4c8"), np.random.default_rng(0)
    for _ in range(40):
        ImageDraw.Draw(sketch).line(rng.integers(0, 400, 4).tolist(), "#202050", 2)
    photo = np.full((256, 256, 3), (90, 150, 220), np.uint8)
    photo[64:192, 64:192] = 150, 40, 30
    painted = mogao.stylize(photo, sketch).astype(int)
    assert (np.abs(painted - (0xF0, 0xE4, 0xC8)).max(2) < 8).mean() > 0.9
    assert painted[128, 58:70].sum(1).min() < 330
