from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from scipy.ndimage import gaussian_filter
from skimage.feature import match_template

from mogao import MogaoError, Stylizer
from mogao.color.spaces import srgb_to_lab
from mogao.media.pictures import open_picture
from mogao.models.catalog import SHIPPED
from mogao.models.stored import load_tensors, save_tensors
from mogao.models.weights import load_weights, save_weights
from mogao.styles import spec as styles
from mogao.styles.style_file import FORMAT, load_style, save_style

KEPT = Path(__file__).parents[1] / "stored-0.3.0"
"""Files that release 0.3.0 wrote. Each PNG is what it painted with one, at `color` 0 and 1. Never write them again."""
SAMPLES = Path(__file__).parents[2] / "samples"
PHOTO = np.array(Image.open(SAMPLES / "china.jpg").resize((128, 96), Image.LANCZOS))


@pytest.fixture(scope="module")
def stylizer():
    return Stylizer()


@pytest.fixture(scope="module")
def other_weights(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "other.safetensors"
    torch.manual_seed(0)
    network = load_weights(SHIPPED)
    for weight in network.parameters():
        weight *= 1 + 0.1 * torch.randn_like(weight)
    save_weights(network, path)
    return Stylizer(path)


def paint(stylizer, style):
    return stylizer(PHOTO, style, brush=2)


def apart(a, b):
    return np.abs(np.float32(a) - np.float32(b)).mean()


@pytest.mark.parametrize(
    ("name", "model", "style"),
    [("picture", None, "picture"), ("trained", None, "trained"), ("weights", KEPT, "picture")],
)
def test_what_the_first_release_stored_draws_as_it_did_in_its_own_pigments(name, model, style):
    """Mean tones are left out, since the renderer now holds them to the photo's."""

    def marks(pixels):
        return pixels - gaussian_filter(pixels.astype(float), (2, 2, 0))

    plain, colored = np.split(np.array(Image.open(KEPT / f"{name}.png")), 2)
    stylizer, other = Stylizer(model), {"picture": "trained", "trained": "picture"}[style]
    right, wrong = (stylizer(PHOTO, KEPT / f"{each}.mogao", brush=2, color=0, wear=0.15) for each in (style, other))
    assert apart(marks(right), marks(plain)) < apart(marks(wrong), marks(plain)) / 6
    right, wrong = (srgb_to_lab(paint(stylizer, each))[..., 1:] for each in (KEPT / f"{style}.mogao", "dunhuang"))
    assert apart(right, srgb_to_lab(colored)[..., 1:]) < 0.6 * apart(wrong, srgb_to_lab(colored)[..., 1:])
    stored = load_file(KEPT / f"{style}.mogao")
    wanted = [stored[key] for key in ("pigments", "subjects", "shares", "insistence")]
    torch.testing.assert_close(list(load_style(KEPT / f"{style}.mogao").palette), wanted, rtol=0, atol=0)


@pytest.fixture(scope="module", params=["picos", "astronaut"])
def learnt(request, tmp_path_factory):
    picture, path = SAMPLES / f"{request.param}.jpg", tmp_path_factory.mktemp("style") / "s.mogao"
    save_style(styles.picture_spec(open_picture(picture)), path)
    return picture, path


def test_a_file_paints_as_its_picture_does_and_nearly_so_with_other_weights(learnt, stylizer, other_weights):
    assert apart(*(paint(stylizer, style) for style in learnt)) < 0.5
    wanted, made = (paint(other_weights, style) for style in learnt)
    assert 0 < apart(made, wanted) < apart(paint(other_weights, "dunhuang"), wanted) / 2


def test_a_file_holds_no_recognisable_part_of_its_picture(learnt):
    picture, path = learnt
    whole = styles.picture_spec(open_picture(picture)).network_input()[0][0].mean(0).numpy()
    quilt = load_style(path).picture[0].mean(0).numpy()
    for top, left in np.ndindex(3, 3):
        part = whole[64 * top + 8 :, 64 * left + 8 :][:64, :64]
        assert match_template(quilt - gaussian_filter(quilt, 4), part - gaussian_filter(part, 4)).max() < 0.6


def test_a_file_with_its_own_network_holds_no_picture(tmp_path):
    spec = load_style(KEPT / "trained.mogao")
    save_style(spec._replace(picture=torch.rand(1, 3, 32, 32)), tmp_path / "s.mogao")
    assert "picture" not in load_tensors(tmp_path / "s.mogao", "style", FORMAT)[0]
    assert load_style(tmp_path / "s.mogao").fingerprint() == spec.fingerprint()


def test_files_outlive_the_shipped_weights(stylizer, other_weights):
    assert np.array_equal(paint(other_weights, KEPT / "trained.mogao"), paint(stylizer, KEPT / "trained.mogao"))
    encoded = paint(stylizer, KEPT / "picture.mogao")
    assert 0 < apart(paint(other_weights, KEPT / "picture.mogao"), encoded) < apart(PHOTO, encoded) / 2


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


@pytest.mark.parametrize(
    "spoil, reason",
    [
        (lambda data: data[:-100], "cut off"),
        (lambda data: b"", "cut off"),
        (lambda data: flipped(data, len(data) - 100), "damaged"),
        (lambda data: data.replace(b"mottle", b"muddle"), "damaged"),
        (lambda data: b"a letter to a friend", "not a style file"),
        (lambda data: SHIPPED.read_bytes(), "a weights file, not a style file"),
    ],
)
def test_a_spoilt_file_says_what_is_wrong(spoil, reason, stylizer, tmp_path):
    (tmp_path / "s.mogao").write_bytes(spoil((KEPT / "picture.mogao").read_bytes()))
    with pytest.raises(MogaoError, match=reason):
        stylizer.style(tmp_path / "s.mogao")


def test_a_stroke_texture_of_another_shape_is_refused(learnt, tmp_path):
    tensors, header = load_tensors(learnt[1], "style", FORMAT)
    save_tensors(tmp_path / "s.mogao", "style", FORMAT, tensors | {"stroke_texture": torch.zeros(9, 9, 4)}, header)
    with pytest.raises(MogaoError, match="damaged"):
        load_style(tmp_path / "s.mogao")


def test_a_newer_file_asks_for_an_upgrade(stylizer, tmp_path):
    save_tensors(tmp_path / "s.mogao", "style", FORMAT + 1, {}, {})
    with pytest.raises(MogaoError, match="newer Mogao"):
        stylizer.style(tmp_path / "s.mogao")


@pytest.mark.parametrize("names", [("dunhuang", "vangogh"), ("monet", KEPT / "trained.mogao")])
def test_styles_blend_across_networks(names, stylizer):
    first, second = (paint(stylizer, name) for name in names)
    blends = [paint(stylizer, stylizer.blend(list(zip(names, (1 - t, t), strict=True)))) for t in (0.01, 0.5, 0.99)]
    assert apart(blends[0], first) < 1.5 and apart(blends[2], second) < 1.5
    assert max(apart(blends[1], first), apart(blends[1], second)) < apart(first, second)


def test_a_collections_weights_are_loaded_only_when_it_is_asked_for(monkeypatch):
    styles._packaged.cache_clear()
    loaded, load = [], styles.load_weights
    monkeypatch.setattr(styles, "load_weights", lambda path: loaded.append(path.stem) or load(path))
    stylizer = Stylizer()
    stylizer.style("earth-red")
    assert loaded == ["dh-mamba-contours"]
    assert stylizer.style("monet") is stylizer.style("monet")
    assert len(stylizer.blend(["monet", "cezanne"]).parts) == 1 and loaded[1:] == ["stymam"]
