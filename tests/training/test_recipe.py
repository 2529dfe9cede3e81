import pytest
import torch
from torch.optim import lr_scheduler

from mogao import MogaoError
from mogao.models.catalog import SHIPPED
from mogao.models.weights import load_weights
from mogao.training.recipe import RECIPES, Schedule, built_in, changed, load_recipe


@pytest.mark.parametrize("name", built_in())
def test_built_in_recipes_survive_a_round_trip(name):
    assert changed(load_recipe(name), []) == load_recipe(name)


@pytest.mark.parametrize(("name", "weights"), [("mural", "dh-mamba"), ("stymam-polish", "stymam")])
def test_the_named_networks_are_those_of_the_shipped_weights(name, weights):
    assert load_recipe(name).network == load_weights(SHIPPED.with_stem(weights)).config


def test_a_named_network_can_be_changed_in_the_file_and_by_overrides(tmp_path):
    path, rest = tmp_path / "mine.toml", "objective.name = 'stymam'\nschedule.steps = 1\nnetwork.state = 3\n"
    path.write_text(f"{rest}network.base = 'stymam'")
    ours = load_recipe(path, ["network.collections.monet.length=5"]).network.model_dump()
    shipped = load_recipe("stymam-polish").network.model_dump()
    shipped["state"], shipped["collections"]["monet"]["length"] = 3, 5
    assert ours == shipped
    path.write_text(f"{rest}network.base = '../mural'")
    with pytest.raises(MogaoError, match="base must be one of dh-mamba, stymam"):
        load_recipe(path)


def test_the_papers_recipe_is_its_section_4_1():
    recipe = load_recipe("dh-mamba-paper")
    network, optimizer = recipe.network, recipe.optimizer
    assert network == type(network)()
    assert (network.patch, network.dims, network.depths) == (4, (96, 192, 384), (2, 2, 2))
    assert (network.state, network.code, network.memory, network.residual) == (16, 64, "prefix", False)
    assert (optimizer.name, optimizer.lr, optimizer.weight_decay) == ("adamw", 1e-4, 1e-2)
    assert recipe.schedule == Schedule(epochs=300, warmup_epochs=5, final_lr=1e-6)
    for sampling, order in ((recipe.content, "sequential"), (recipe.style, "shuffled")):
        assert (sampling.batch, sampling.crop, sampling.held_out, sampling.order) == (8, 256, 0.1, order)


def test_the_schedule_is_pytorchs_warm_up_and_cosine():
    schedule = Schedule(epochs=30, warmup_epochs=5, final_lr=1e-6)
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], 1e-4)
    parts = [lr_scheduler.LinearLR(optimizer, 0.1, 1, 9), lr_scheduler.CosineAnnealingLR(optimizer, 50, 1e-6)]
    reference = lr_scheduler.SequentialLR(optimizer, parts, [10])
    for step in range(steps := schedule.length(2)):
        assert schedule.rate(1e-4, step, steps) == pytest.approx(reference.get_last_lr()[0])
        optimizer.step()
        reference.step()
    assert steps == 60


def test_a_linear_decay_holds_the_rate_first():
    schedule = Schedule(steps=8, decay="linear")
    assert [schedule.rate(4, step, 8) for step in range(8)] == [4, 4, 4, 4, 4, 3, 2, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("network.cros_mamba=false", "network.cros_mamba: extra inputs are not permitted"),
        ("objective.wavlet=1", "objective.wavlet: extra inputs"),
        ("optimiser.lr=1", "optimiser: extra inputs"),
        ("objective={name='tidy',plane='run'}", "objective.plane: extra inputs"),
        ("network=3", "network: this must be a table whose architecture is one of dh-mamba, stymam"),
        ("optimizer.lr=nan", "optimizer.lr: input should be a finite number"),
        ("optimizer.lr=1,5", "optimizer.lr: input should be a valid number"),
        ("network.depths=[1]", "one entry for each level"),
        ("objective.name=cubism", "objective: this must be a table whose name is one of dh-mamba, contours, "),
        ("objective.loss_network=alexnet", "objective.loss_network"),
        ("style.batch=3", "must divide"),
        ("content.crop=512", "does not fit"),
        ("seed.x=1", "seed"),
        ("optimizer.lr.x=1", "lr is not a table"),
        ("optimizer.lr", "KEY=VALUE"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(MogaoError, match=message):
        load_recipe("dh-mamba-paper", [change])


def test_a_file_saved_on_windows_is_read_and_a_broken_one_is_named(tmp_path):
    text, path = (RECIPES / "dh-mamba-paper.toml").read_text("utf-8"), tmp_path / "mine.toml"
    path.write_text(text, "utf-8-sig", newline="\r\n")
    assert load_recipe(path) == load_recipe("dh-mamba-paper")
    for contents in (text.encode("utf-16"), b"[network"):
        path.write_bytes(contents)
        with pytest.raises(MogaoError, match=r"mine\.toml is not a TOML file in UTF-8"):
            load_recipe(path)
    with pytest.raises(MogaoError, match=r"the built-in recipes are .*dh-mamba-paper"):
        load_recipe("dh-mamba")
