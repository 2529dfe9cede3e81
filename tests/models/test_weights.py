import pytest
import torch
from safetensors.torch import save_file

from mogao import MogaoError
from mogao.models.catalog import weights_path
from mogao.models.dh_mamba import DhMambaConfig
from mogao.models.stored import load_tensors, save_tensors
from mogao.models.weights import FORMAT, build, load_weights, save_weights

CONFIG = DhMambaConfig(dims=[8], depths=[1], decoder_depths=[1], bidirectional=False, memory="persistent")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_a_file_brings_back_its_network_and_leaves_the_random_state(tmp_path, dtype):
    network = build(CONFIG)
    save_weights(network, weights_path(tmp_path), dtype)
    random = torch.get_rng_state()
    loaded = load_weights(tmp_path / "weights.safetensors")
    assert loaded.config == CONFIG and torch.equal(torch.get_rng_state(), random)
    expected = {name: tensor.to(dtype).float() for name, tensor in network.state_dict().items()}
    torch.testing.assert_close(loaded.state_dict(), expected, rtol=0, atol=0)


def rewritten(kind="weights", version=FORMAT, tensors=None, **config):
    def rewrite(path):
        old, header = load_tensors(path, "weights", FORMAT)
        save_tensors(path, kind, version, old | (tensors or {}), {"config": header["config"] | config})

    return rewrite


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "no such weights file"),
        (lambda path: path.write_bytes(b""), "cut off"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "cut off"),
        (lambda path: torch.save({"x": torch.ones(1)}, path), "not a weights file"),
        (lambda path: save_file({"x": torch.ones(1)}, path), "not a Mogao weights file"),
        (lambda path: path.write_bytes(path.read_bytes()[:-400] + bytes(400)), "checksum"),
        (rewritten(kind="style"), "a style file, not a weights file"),
        (rewritten(version=99), "newer Mogao"),
        (rewritten(dims=[12]), "do not agree"),
        (rewritten(architecture="cubist"), "do not agree"),
        (rewritten(tensors={"conditions.alpha": torch.full((4,), torch.nan)}), "not finite"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, damage, message):
    save_weights(build(CONFIG), path := tmp_path / "mine.safetensors")
    damage(path)
    with pytest.raises(MogaoError, match=rf"mine\.safetensors: .*{message}"):
        load_weights(path)
