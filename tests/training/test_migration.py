"""Recipes and unfinished runs from Mogao 0.3.0."""

import shutil
from pathlib import Path

import pytest
import torch
from torch.nn.utils import parameters_to_vector

from mogao.cli.app import run
from mogao.models.weights import load_weights
from mogao.training import distributed, trainer
from mogao.training.recipe import load_recipe

STORED = Path(__file__).with_name("runs-0.3.0")
TOLERANCE = 0.005
"""Of the way that 0.3.0 moved the weights in the steps that were left."""


@pytest.fixture
def resumed(tmp_path, monkeypatch, capsys):
    """Finishes a stored run, and gives its distance from where 0.3.0 finished."""
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))
    monkeypatch.setattr(distributed, "fast_dtype", lambda device: torch.float32)  # as Muon had in the stored run

    def resumed(name, recipe):
        assert run(["train", recipe, "--content", "photos", "--style", "murals", "-o", name]) == 0
        assert "resuming at step 3 of 6" in capsys.readouterr().out
        paths = STORED / name / "weights.safetensors", f"{name}-finished.safetensors", f"{name}/weights.safetensors"
        start, theirs, ours = (
            parameters_to_vector(weight.contiguous() for weight in load_weights(Path(path)).parameters())
            for path in paths
        )
        return ours.dist(theirs) / start.dist(theirs)

    return resumed


@pytest.mark.parametrize("recipe", ["{}.toml", "{}/run.json"])
@pytest.mark.parametrize("name", ["mural", "sketch"])
def test_an_unfinished_run_reaches_the_weights_that_it_would_have(resumed, name, recipe):
    assert resumed(name, recipe.format(name)) < TOLERANCE


@pytest.mark.parametrize(("name", "lost"), [("mural", "Muon"), ("mural", "AdamW"), ("sketch", "AdamW")])
def test_the_tolerance_would_show_a_lost_optimizer_state(resumed, monkeypatch, name, lost):
    restore = trainer.restore_optimizer
    monkeypatch.setattr(trainer, "restore_optimizer", lambda it, state: type(it).__name__ == lost or restore(it, state))
    assert resumed(name, f"{name}.toml") > 2 * TOLERANCE


@pytest.mark.parametrize("recipe", ["mural", STORED / "mural.toml"])
@pytest.mark.parametrize(("code", "lines"), [("hand", "wisps"), ("texture_code", "fine_lines")])
def test_an_override_wins_under_either_name(recipe, code, lines):
    found = load_recipe(recipe, [f"network.{code}=0", f"objective.{lines}=false"])
    assert (found.network.texture_code, found.objective.fine_lines, found.network.output) == (0, False, "layers")


@pytest.mark.parametrize("name", ["manners", "style_params"])
def test_an_override_of_one_collection_keeps_the_others(name):
    found = load_recipe("stymam-sketch", [f"objective.{name}.monet=[0.25, 1]"]).objective.style_params
    assert found == load_recipe("stymam-sketch").objective.style_params | {"monet": (0.25, 1)}
