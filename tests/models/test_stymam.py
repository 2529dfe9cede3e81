import pytest
import torch

from mogao.models.stymam import StyMam, StyMamConfig
from mogao.models.weights import load_weights, save_weights
from mogao.render.layers import Materials
from mogao.render.renderer import Renderer

SMALL = {"dims": (8, 16), "groups": 1, "depth": 1, "state": 4}
LAYERS = {"output": "layers", "skips": True, "dims": (8, 16, 16), "collections": {"b": {"length": 24}, "a": {}}}


def shaken(**changes):
    """Some layers start at 0, and would hide all before them."""
    torch.manual_seed(0)
    network = StyMam(StyMamConfig(**SMALL | changes))
    for weight in network.parameters():
        weight.data += 0.05 * torch.randn_like(weight)
    return network


def paint(network, encoding=None):
    generator = torch.Generator().manual_seed(1)
    photo, noise = torch.rand(2, 3, 24, 40, generator=generator), torch.randn(2, 1, 24, 40, generator=generator)
    drawing = network(photo, encoding or network.encode(photo), noise)
    return Renderer.layers(drawing, photo, noise, Materials(torch.zeros(2), torch.zeros(2))).planes


@pytest.mark.parametrize("changes", [{}, {"strip": 0}, {"crsa": False}, {"encoder": "vgg"}, LAYERS])
def test_each_configuration_paints_and_survives_a_file(changes, tmp_path):
    network = shaken(**changes)
    picture = paint(network)
    assert picture.shape == (2, 4, 24, 40) and picture.isfinite().all()
    save_weights(network, tmp_path / "w.safetensors")
    loaded = load_weights(tmp_path / "w.safetensors")
    assert loaded.collections == network.collections
    torch.testing.assert_close(paint(loaded), picture)


def test_the_strips_change_the_picture_and_not_the_weights():
    assert shaken().state_dict().keys() == shaken(strip=0).state_dict().keys()
    assert not torch.allclose(paint(shaken()), paint(shaken(strip=0)), atol=1e-4)


def test_a_collection_paints_the_same_when_taken_out_alone():
    network = shaken(**LAYERS)
    alone = network.only("a", "mine")
    assert alone.collections == ("mine",) and network.collections == ("b", "a")
    assert torch.equal(
        paint(alone, alone.collection_encoding("mine")), paint(network, network.collection_encoding("a"))
    )
    assert not torch.allclose(
        paint(network, network.collection_encoding("a")), paint(network, network.collection_encoding("b")), atol=1e-2
    )
