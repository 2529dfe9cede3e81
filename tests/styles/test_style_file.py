from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from mogao import MogaoError, Stylizer
from mogao.models.stored import save_tensors
from mogao.models.weights import SHIPPED, load_weights, save_weights
from mogao.styles import spec as styles
from mogao.styles.style_file import FORMAT

KEPT = Path(__file__).with_name("styles-0.1")
"""What release 0.1 learnt from samples/coffee.jpg painted as vangogh, and what it painted. Never write them again."""
PHOTO = np.array(Image.open(SHIPPED.with_name("practice") / "china.jpg").resize((128, 96), Image.LANCZOS))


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
    return np.abs(np.int16(a) - np.int16(b)).mean()


@pytest.mark.parametrize("name", ["encoded", "trained"])
def test_a_file_from_the_first_release_paints_much_as_it_did(name, stylizer):
    then = np.array(Image.open(KEPT / f"{name}.png"))
    assert apart(paint(stylizer, KEPT / f"{name}.mogao"), then) < apart(PHOTO, then) / 2


def test_files_outlive_the_shipped_weights(stylizer, other_weights):
    assert np.array_equal(paint(other_weights, KEPT / "trained.mogao"), paint(stylizer, KEPT / "trained.mogao"))
    encoded = paint(stylizer, KEPT / "encoded.mogao")
    assert 0 < apart(paint(other_weights, KEPT / "encoded.mogao"), encoded) < apart(PHOTO, encoded) / 2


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
    (tmp_path / "s.mogao").write_bytes(spoil((KEPT / "encoded.mogao").read_bytes()))
    with pytest.raises(MogaoError, match=reason):
        stylizer.style(tmp_path / "s.mogao")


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
    assert loaded == []
    assert stylizer.style("monet") is stylizer.style("monet")
    assert len(stylizer.blend(["monet", "cezanne"]).parts) == 1 and loaded == ["stymam"]
