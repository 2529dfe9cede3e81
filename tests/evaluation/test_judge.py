"""The networks against the `lpips` and `timm` packages."""

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from mogao import MogaoError
from mogao.evaluation.judge import Judge
from mogao.evaluation.networks import NetworkUnavailable, load_inception, load_vgg

hub = pytest.mark.hub


@pytest.fixture(scope="module")
def judge():
    return Judge()


def picture(seed, size):
    blotches = np.random.default_rng(seed).integers(256, size=(9, 9, 3), dtype=np.uint8)
    return np.asarray(Image.fromarray(blotches).resize(size))


def tensor(pixels):
    return torch.tensor(pixels).permute(2, 0, 1)[None] / 127.5 - 1


def timms(peers, name, prefixes):
    """timm's own network, with only the layers that give features."""
    from huggingface_hub import hf_hub_download

    with torch.device("meta"):
        network = peers.timm.create_model(name).eval()
    weights = load_file(hf_hub_download(f"timm/{name}", "model.safetensors"))
    network.load_state_dict({k: v for k, v in weights.items() if k.startswith(prefixes)}, strict=False, assign=True)
    return network.requires_grad_(False)


@hub
def test_lpips_is_that_of_the_lpips_package(judge, peers):
    peers.lpips.pretrained_networks.tv.vgg16.return_value = timms(peers, "vgg16.tv_in1k", "features")
    theirs, content = peers.lpips.LPIPS(net="vgg", verbose=False), picture(0, (53, 40))
    outputs = [picture(1, (53, 40)), content // 8 * 8]
    for output, ours in zip(outputs, judge.distances(content, outputs), strict=True):
        assert ours.lpips == pytest.approx(theirs(tensor(content), tensor(output)).item(), rel=1e-4)


@hub
def test_inception_features_are_timms(judge, peers):
    network, pixels = timms(peers, "inception_v3.tv_in1k", ("Conv2d", "Mixed")), picture(0, (299, 299))
    expected = network.forward_features(tensor(pixels)).mean((2, 3))
    torch.testing.assert_close(judge.features([pixels]), expected, rtol=1e-3, atol=1e-4)


@hub
def test_fast_scores_are_near_the_exact_ones(judge):
    fast, (a, b) = Judge(fast=True), (picture(seed, (64, 64)) for seed in range(2))
    np.testing.assert_allclose(fast.distances(a, [b]), judge.distances(a, [b]), rtol=0.03)
    assert torch.cosine_similarity(fast.features([a]), judge.features([a])) > 0.995


@pytest.mark.parametrize(
    ("load", "name"), [(lambda at: load_vgg("vgg19", at), "vgg19"), (load_inception, "inception_v3")]
)
def test_a_folder_without_the_right_weights_is_named(tmp_path, load, name):
    with pytest.raises(NetworkUnavailable, match=f"as {name}.safetensors"):
        load(tmp_path)
    path = tmp_path / f"{name}.safetensors"
    save_file({"features.0.weight": torch.ones(3)}, path)
    with pytest.raises(MogaoError, match="does not hold the weights"):
        load(tmp_path)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(MogaoError, match="not a whole"):
        load(tmp_path)
