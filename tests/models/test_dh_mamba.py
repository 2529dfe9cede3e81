import pytest
import torch

from mogao.models.dh_mamba import DhMamba, DhMambaConfig

SMALL = {"dims": (8, 12), "depths": (1, 1), "decoder_depths": (2, 1), "state": 3, "code": 6}
LAYERS = {"output": "layers", "patch": 2, "depths": (0, 1), "decoder_depths": (0, 0), "memory": "persistent"}
SWITCHES = ["style_dynamics", "hsv_modulator", "cross_mamba", "bidirectional", "backward_prefix", "modal_embedding"]


def stirred(**config):
    """With no layer left at zero, so that every path counts."""
    torch.manual_seed(0)
    network = DhMamba(DhMambaConfig(**SMALL | config))
    for parameter in network.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return network


def inputs():
    generator = torch.Generator().manual_seed(1)
    return [torch.rand(2, *shape, generator=generator) for shape in ((3, 16, 24), (3, 24, 8), (3,), (1, 16, 24))]


def paint(network, content, style, style_params, noise):
    return network(content, network.encode(style, style_params), noise).planes


def test_the_default_is_the_papers_size():
    with torch.device("meta"):
        network = DhMamba(DhMambaConfig())
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(20.14e6, rel=0.05)
    assert [tuple(layer.weight.shape) for layer in network.to_code[1::2]] == [(96, 384), (64, 96)]


@pytest.mark.parametrize(
    "config", [{}, LAYERS, LAYERS | {"texture_code": 5}, *({switch: False} for switch in SWITCHES)], ids=str
)
def test_every_weight_learns_and_pictures_in_a_batch_do_not_mix(config):
    network = stirred(**config)
    out = paint(network, *inputs())
    assert out.shape == (2, 4, 16, 24)
    torch.testing.assert_close(out[1:], paint(network, *(x[1:] for x in inputs())), rtol=1e-3, atol=1e-3)
    out.square().mean().backward()
    assert [name for name, p in network.named_parameters() if p.grad is None or not p.grad.any()] == []


@pytest.mark.parametrize(
    ("switch", "part"),
    [
        ("style_dynamics", "from_code"),
        ("hsv_modulator", "hsv.affines"),
        ("cross_mamba", "cross.alpha"),
        ("modal_embedding", "cross.modal"),
    ],
)
@torch.no_grad()
def test_a_switch_takes_away_its_part_and_nothing_else(switch, part):
    full, without = stirred(), stirred(**{switch: False})
    assert not without.load_state_dict(full.state_dict(), strict=False).missing_keys
    expected = paint(without, *inputs())
    assert not torch.allclose(paint(full, *inputs()), expected, atol=1e-2)
    for name, parameter in full.named_parameters():
        parameter *= part not in name
    torch.testing.assert_close(paint(full, *inputs()), expected)


@pytest.mark.parametrize(
    ("config", "filled"),
    [({}, [True, True]), ({"bidirectional": False}, [True]), ({"backward_prefix": False}, [True, False])],
)
def test_the_directions_that_carry_the_style(config, filled):
    states = stirred(**config).encode(inputs()[1])["1.states"]
    assert [bool(state.any()) for state in states.unbind(1)] == filled


@torch.no_grad()
def test_branches_add_up():
    network, style = stirred(), inputs()[1]
    off, *alone, on = (
        network.encode(style, None, branches)["0.affine"]
        for branches in ((0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1))
    )
    assert all((one - off).abs().max() > 0.01 for one in alone)
    torch.testing.assert_close(sum(one - off for one in alone), on - off)


def test_a_new_residual_network_copies_the_photo():
    assert torch.equal(paint(DhMamba(DhMambaConfig(**SMALL, residual=True)), *inputs())[:, :3], inputs()[0])
