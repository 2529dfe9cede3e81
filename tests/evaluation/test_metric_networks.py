"""The networks against the packages `timm`, `lpips`, `pytorch-fid` and `art-fid`."""

import os
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import nn

from mogao import MogaoError
from mogao.evaluation.inception import load_inception
from mogao.evaluation.metric_networks import MetricNetworks
from mogao.evaluation.networks import AlexNet, load_alexnet, load_vgg
from mogao.evaluation.pretrained import NetworkUnavailable
from mogao.evaluation.samples import as_tensor

hub = pytest.mark.hub


@pytest.fixture(scope="module")
def scorer():
    return MetricNetworks()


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


def scores(scorer, content, output):
    return scorer.content_scores(scorer.activations(content), scorer.activations(output))


def inception_module(package):
    """One file of a peer, since the rest of it needs torchvision."""
    if (spec := find_spec(package)) is None:
        pytest.skip(f"{package} is not installed")
    return SimpleNamespace(**runpy.run_path(str(Path(spec.origin).with_name("inception.py"))))


def randomized(network):
    """With weights that keep every layer's features alive, and norms that are not the identity."""
    torch.manual_seed(0)
    for module in network.requires_grad_(False).eval().modules():
        if isinstance(module, nn.Conv2d):
            nn.init.kaiming_uniform_(module.weight)
        elif isinstance(module, nn.BatchNorm2d):
            for values in module.weight, module.bias, module.running_var, module.running_mean:
                values += torch.rand_like(values) / 5 - 0.1
    return network


@hub
def test_lpips_is_that_of_the_lpips_package(scorer, peers):
    peers.lpips.pretrained_networks.tv.vgg16.return_value = timms(peers, "vgg16.tv_in1k", "features")
    theirs, content = peers.lpips.LPIPS(net="vgg", verbose=False), picture(0, (53, 40))
    for output in picture(1, (53, 40)), content // 8 * 8:
        expected = theirs(tensor(content), tensor(output)).item()
        assert scores(scorer, content, output)["lpips"] == pytest.approx(expected, rel=1e-4)


@hub
def test_alexnets_lpips_is_that_of_the_lpips_package(peers, hub_networks):
    peers.lpips.pretrained_networks.tv.alexnet.return_value = alexnet = randomized(AlexNet())
    torch.save(alexnet.state_dict() | {"classifier.1.bias": torch.ones(9)}, hub_networks / "alexnet-owt-7be5be79.pth")
    ours, pair = MetricNetworks(hub_networks, lpips_network="alexnet"), (picture(0, (90, 70)), picture(1, (90, 70)))
    expected = peers.lpips.LPIPS(net="alex", verbose=False)(*map(tensor, pair)).item()
    assert scores(ours, *pair)["lpips"] == pytest.approx(expected, rel=1e-4)
    assert "alexnet" in ours.names["lpips"]


def test_the_standard_fid_features_are_those_of_pytorch_fid(tmp_path, monkeypatch):
    layers = inception_module("art_fid")  # torchvision's layers, which pytorch-fid builds on
    base = layers.Inception3(aux_logits=False, init_weights=False)
    models = SimpleNamespace(inception=layers, inception_v3=lambda **options: base)
    monkeypatch.setitem(sys.modules, "torchvision", SimpleNamespace(models=models, __version__="0.28"))
    monkeypatch.setattr("torch.utils.model_zoo.load_url", lambda url, progress: randomized(base).state_dict())
    theirs, rgb = inception_module("pytorch_fid").InceptionV3().eval(), torch.rand(1, 3, 400, 330)
    path = tmp_path / "pt_inception-2015-12-05-6726825d.pth"
    torch.save(base.state_dict(), path, _use_new_zipfile_serialization=False)
    ours = load_inception("pt_inception", tmp_path)
    torch.testing.assert_close(ours(rgb), theirs(rgb)[0].flatten(1), rtol=1e-3, atol=1e-3)


def test_the_artfid_features_are_those_of_art_fid(tmp_path):
    theirs = randomized(inception_module("art_fid").Inception3(init_weights=False))
    torch.save(theirs.state_dict(), tmp_path / "art_inception.pth")
    ours, rgb = load_inception("art_inception", tmp_path), as_tensor(picture(0, (75, 130)))
    torch.testing.assert_close(ours(rgb), theirs(rgb, return_features=True), rtol=1e-3, atol=1e-3)


@hub
def test_inception_features_are_timms(scorer, peers):
    network, pixels = timms(peers, "inception_v3.tv_in1k", ("Conv2d", "Mixed")), picture(0, (299, 299))
    expected = network.forward_features(tensor(pixels)).mean((2, 3))
    torch.testing.assert_close(scorer.features([pixels]), expected, rtol=1e-3, atol=1e-4)


@hub
def test_fast_scores_are_near_the_exact_ones(scorer):
    fast, (a, b) = MetricNetworks(fast=True), (picture(seed, (64, 64)) for seed in range(2))
    assert scores(fast, a, b) == pytest.approx(scores(scorer, a, b), rel=0.03)
    assert torch.cosine_similarity(fast.features([a]), scorer.features([a])) > 0.995


@pytest.mark.parametrize(("load", "name"), [(load_vgg, "vgg19"), (load_inception, "inception_v3")])
def test_a_folder_without_the_right_weights_is_named(tmp_path, load, name):
    with pytest.raises(NetworkUnavailable, match=f"as {name}.safetensors"):
        load(name, tmp_path)
    path = tmp_path / f"{name}.safetensors"
    save_file({"features.0.weight": torch.ones(3)}, path)
    with pytest.raises(MogaoError, match="does not hold the weights"):
        load(name, tmp_path)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(MogaoError, match="not a whole"):
        load(name, tmp_path)


def test_a_pickle_is_refused_and_not_run_unless_it_is_only_tensors(tmp_path):
    class Folder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    path, weights = tmp_path / "alexnet.pth", AlexNet().state_dict()
    for contents in ({**weights, "extra": Folder()}, AlexNet(), [1, 2], {"features.0.weight": "text"}):
        torch.save(contents, path)
        with pytest.raises(MogaoError, match="not a whole file of tensors"):
            load_alexnet(tmp_path)
    assert not (tmp_path / "ran").exists()
    for zipped in (True, False):
        torch.save(weights, path, _use_new_zipfile_serialization=zipped)
        whole = path.read_bytes()
        for contents in (b"<html>Not found</html>", *(whole[:length] for length in (1, 7, 40, 300, 5000, -9))):
            path.write_bytes(contents)
            with pytest.raises(MogaoError, match="not a whole file of tensors"):
                load_alexnet(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_folder_whose_name_is_not_utf_8_is_read(tmp_path):
    folder, weights = tmp_path / os.fsdecode(b"r\xe9seaux"), AlexNet().state_dict()
    save_file(weights, tmp_path / "plain")
    folder.mkdir()
    (tmp_path / "plain").rename(folder / "alexnet.safetensors")
    torch.testing.assert_close(load_alexnet(folder).state_dict(), weights)
