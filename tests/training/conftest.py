import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

from mogao.cli.app import run
from mogao.evaluation.networks import VGG
from mogao.training import distributed
from mogao.training.objectives.registry import OBJECTIVES

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    monkeypatch.setitem(OBJECTIVES, "toy", runpy.run_path(str(HERE / "toy.py"))["Toy"])
    monkeypatch.setattr(distributed, "keep_freed_memory", lambda: None)  # it would last for the rest of the tests


@pytest.fixture
def data(tmp_path):
    rng = np.random.default_rng(0)
    for name, count in (("photos", 7), ("murals", 5)):
        (tmp_path / name).mkdir()
        for i in range(count):
            coarse = Image.fromarray(rng.integers(0, 256, (5, 6, 3), np.uint8))
            coarse.resize((40 + i, 36)).save(tmp_path / name / f"{i}.png")
    return tmp_path


@pytest.fixture
def arguments(data):
    def arguments(output, *more, recipe=HERE / "toy.toml", command="train"):
        folders = ["--content", data / "photos", "--style", data / "murals", "-o", data / output]
        return [str(word) for word in (command, recipe, *folders, *more)]

    return arguments


@pytest.fixture
def mogao(arguments, capsys):
    """Runs `mogao train`, and gives its status, its output and its errors."""
    return lambda *words, **options: (run(arguments(*words, **options)), *capsys.readouterr())


@pytest.fixture(scope="session")
def networks(tmp_path_factory):
    """A folder with a random VGG-16 in it, and no VGG-19."""
    folder = tmp_path_factory.mktemp("networks")
    torch.manual_seed(0)
    weights = VGG("vgg16").state_dict()
    save_file({name: tensor * 2.5 for name, tensor in weights.items()}, folder / "vgg16.safetensors")
    return folder
