import json

import pytest
import torch
from PIL import Image

from mogao.cli.app import run
from mogao.training.distributed import DistributedContext
from mogao.training.objectives.base import Batch
from mogao.training.recipe import load_recipe
from mogao.training.trainer import Trainer

SMALL = ["network.dims=[8,8,8]", "network.depths=[1,1,1]", "network.decoder_depths=[1,0,0]"] + [
    f"{role}.{setting}" for role in ("content", "style") for setting in ("batch=1", "crop=16", "sides=[16]")
]
OPTIONS = [word for change in SMALL for word in ("--set", change)]


@pytest.mark.filterwarnings("default")
def test_the_papers_recipe_says_and_records_its_substitute_and_its_run_paints(mogao, data, networks):
    options = [*OPTIONS, "--steps", 2, "--networks", networks]
    status, out, err = mogao("run", *options, recipe="dh-mamba-paper")
    assert status == 0 and "using vgg16 in place of vgg19" in err
    assert all(f"  {name} " in out for name in ("content", "style", "wavelet", "tv", "ortho", "mapping"))
    record = json.loads((data / "run/run.json").read_text())
    assert (record["recipe"]["objective"]["loss_network"], record["loss_network"]) == ("vgg19", "vgg16")
    named = mogao("run", *options, "--set", "objective.loss_network=vgg16", recipe="dh-mamba-paper")
    assert "already finished" in named[1]
    for style in ([], ["--style", data / "murals/0.png"]):
        words = ["stylize", data / "photos/1.png", *style, "--model", data / "run", "-o", data / f"{len(style)}.png"]
        assert run([str(word) for word in words]) == 0
        with Image.open(words[-1]) as picture:
            assert picture.size == (41, 36)


def test_without_any_loss_network_the_message_says_where_to_get_one(mogao, data):
    status, _, err = mogao("run", *OPTIONS, "--networks", data, recipe="dh-mamba-paper")
    assert status == 1 and "timm/vgg16.tv_in1k" in err and not (data / "run").exists()


def test_a_photo_is_its_own_best_content_and_style(networks):
    recipe = load_recipe("dh-mamba-tiny", ["precision=float32"])
    trainer = Trainer(
        recipe, DistributedContext(torch.device("cpu")), networks
    )  # an untrained residual network copies the photo
    photo, other = torch.rand(2, 1, 3, 16, 16)
    same, apart = (trainer.validate(Batch(photo, photo, style, style), 0) for style in (photo, other / 2))
    assert [same["content"], same["style"], same["wavelet"], apart["content"]] == pytest.approx([0] * 4, abs=1e-6)
    assert apart["style"] > 0.01 and apart["wavelet"] > 0.01


def test_training_lowers_the_style_loss(networks):
    trainer = Trainer(
        load_recipe("dh-mamba-tiny", ["optimizer.ema=0"]), DistributedContext(torch.device("cpu")), networks
    )
    photo = torch.rand(1, 3, 16, 16) / 2
    batch = Batch(photo, photo, photo + 0.4, photo)
    first, *_, last = (trainer.step(batch, step, 2e-3)["style"] for step in range(12))
    assert last < first / 2
