import pytest
import torch

from mogao import MogaoError
from mogao.conservation.restoration.networks import DETECTION, INPAINTING
from mogao.models.weights import load_weights
from mogao.training.distributed import DistributedContext
from mogao.training.objectives.base import Batch
from mogao.training.recipe import load_recipe
from mogao.training.targets.damage import damaged
from mogao.training.trainer import Trainer

SMALL = ["network.dims=[16,16]", "network.depths=[0,1]", "network.decoder_depths=[0,0]", "optimizer.ema=0"]


@pytest.mark.parametrize(("name", "weights"), [("inpainting", INPAINTING), ("detection", DETECTION)])
def test_the_recipes_are_those_of_the_shipped_weights(name, weights):
    assert load_recipe(name).network == load_weights(weights).config


@pytest.mark.parametrize("name", ["inpainting", "detection"])
def test_the_loss_falls_and_reaches_cross_mamba(name):
    trainer = Trainer(load_recipe(name, SMALL), DistributedContext(torch.device("cpu")))
    stripes = (0.5 + 0.3 * torch.sin(torch.arange(96) / 2)).expand(2, 3, 96, 96)
    masks = (torch.arange(32) % 16 < 3).float().expand(2, 3, 32, 32)
    batch = Batch(stripes, stripes[:, :0], masks, masks[:, :0])
    before = sum(trainer.validate(batch, 0).values())
    for _ in range(12):
        trainer.step(batch, 0, 3e-3)
    assert sum(trainer.validate(batch, 0).values()) < 0.9 * before
    assert trainer.network.levels[1].cross.modal.grad[0].any()  # the prompt's own embedding
    assert all(row.shape[2:] == (32, 32) for row in trainer.preview(batch))
    with pytest.raises(MogaoError, match="room for the prompt"):
        trainer.objective.check(trainer.network, 64, 64, 2)


def test_made_up_damage_lies_where_its_label_says():
    wall = torch.tensor([0.1, 0.3, 0.9])[:, None, None].repeat(8, 1, 64, 64)
    picture, lost = damaged(wall, torch.zeros(8, 1, 64, 64), torch.Generator().manual_seed(0))
    change = (picture - picture.flatten(2).median(2).values[..., None, None]).abs().mean(1, keepdim=True)
    assert 0.01 < lost.mean() < 0.4 and change[lost > 0].mean() > 5 * change[lost == 0].mean()
