import math
from pathlib import Path

import pytest
import torch

from mogao import stylize
from mogao.models.catalog import SHIPPED
from mogao.models.weights import load_weights
from mogao.training.ablation.study import runs
from mogao.training.distributed import DistributedContext
from mogao.training.objectives.base import Batch
from mogao.training.objectives.discriminator import Discriminator
from mogao.training.recipe import load_recipe
from mogao.training.run import TrainingJob
from mogao.training.targets.stroke_map import stroke_map
from mogao.training.trainer import Trainer

WEIGHTS = SHIPPED.with_stem("stymam")
CROPS = [f"{role}.{key}" for role in ("content", "style") for key in ("batch=2", "crop=32", "sides=[32]")]
PAPER = [*CROPS, "network.dims=[8,16]", "network.groups=1", "network.depth=1", "objective.critic_widths=[8]"]


def settings(changes):
    return [word for change in changes for word in ("--set", change)]


def test_the_critics_loss_is_minus_equation_6():
    torch.manual_seed(0)
    critic = Discriminator([3, 3], [8]).eval()
    real, made = ([torch.rand(2, 3, side, side) for side in (16, 8)] for _ in range(2))
    terms = [
        a.sigmoid().log().mean() + (1 - b.sigmoid()).log().mean()
        for a, b in zip(critic(real), critic(made), strict=True)
    ]
    torch.testing.assert_close(critic.loss(real, made), -sum(terms) / 2)


@pytest.mark.filterwarnings("ignore:using vgg16")
def test_the_papers_loss_is_equation_7(networks):
    trainer = Trainer(load_recipe("stymam-paper", PAPER), DistributedContext(torch.device("cpu")), networks)
    photos, nothing = torch.rand(2, 3, 32, 32), torch.empty(2, 0, 32, 32)
    objective, gray = trainer.objective.eval(), torch.full_like(photos, 0.5)  # an untrained network paints grey
    losses = objective.losses(trainer.network, Batch(photos, nothing, photos, nothing), 0, None).losses
    taps = [f"relu{i}_1" for i in (1, 2, 3, 4)]
    content = sum((objective.vgg(photos, [tap])[0] - objective.vgg(gray, [tap])[0]).square().mean() for tap in taps)
    scores = objective.critic([torch.zeros(2, 3, side, side) for side in (32, 16, 8)])
    torch.testing.assert_close(losses["content"], content)
    torch.testing.assert_close(losses["adversarial"], -5 * sum(s.sigmoid().log().mean() for s in scores) / 3)


@pytest.mark.parametrize("recipe, changes", [("stymam-paper", PAPER), ("stymam-sketch", CROPS)])
def test_a_recipe_trains_and_its_run_paints(recipe, changes, mogao, data, networks):
    status, _, errors = mogao("run", "--steps", 2, "--networks", networks, *settings(changes), recipe=recipe)
    assert status == 0, errors
    assert stylize(data / "photos/0.png", model=data / "run", brush=4).size == (40, 36)


def test_polishing_one_collection_leaves_the_others_as_they_were(mogao, data, networks):
    options = ["--steps", 2, "--networks", networks, "--start", WEIGHTS]
    changes = settings([*CROPS, "objective.collection=monet"])
    status, _, errors = mogao("run", *options, *changes, recipe="stymam-polish")
    assert status == 0, errors
    before, after = load_weights(WEIGHTS), load_weights(data / "run/weights.safetensors")
    changed = {
        name for name, weight in after.state_dict().items() if not torch.equal(weight, before.state_dict()[name])
    }
    assert {name.rpartition(".")[0] for name in changed} == {f"adapters.{before.collections.index('monet')}"}


def test_each_ablation_turns_one_switch():
    planned = runs(TrainingJob(load_recipe("stymam-paper"), [], [], Path("out")), [], 1)
    whole, *rest = (job.recipe.network.model_dump() for _, job in planned)
    changes = [{key: value for key, value in network.items() if value != whole[key]} for network in rest]
    assert changes == [{"strip": 0}, {"crsa": False}, {"encoder": "vgg"}]


def test_the_two_stages_teach_the_same_style_parameters():
    sketch, polish = load_recipe("stymam-sketch"), load_recipe("stymam-polish")
    assert sketch.objective.style_params == polish.objective.style_params


@pytest.mark.parametrize("degrees", [0, 30, 90, 120])
def test_the_wanted_strokes_run_along_stripes(degrees):
    angle, places = math.radians(degrees), torch.arange(64.0)
    across = places[:, None] * math.cos(angle) - places * math.sin(angle)
    stripes = (0.5 + 0.3 * (across / 4).sin()).expand(1, 3, 64, 64)
    wanted = torch.tensor([math.cos(2 * angle), math.sin(2 * angle)])
    torch.testing.assert_close(stroke_map(stripes, stripes)[0, :2, 8, 8], wanted, atol=0.1, rtol=0)
