import numpy as np
import pytest
import torch
from PIL import Image

import mogao
from mogao import load_model
from mogao.cli.app import run
from mogao.models.catalog import MODELS, SHIPPED, weights_path

SAMPLES = SHIPPED.parents[3] / "samples"
PAINTERS = ["dh-mamba", "dh-mamba-contours", "stymam"]


def tensor(name, size):
    return torch.tensor(np.array(Image.open(SAMPLES / f"{name}.jpg").resize(size))).permute(2, 0, 1)[None] / 255


@pytest.mark.parametrize("name", PAINTERS)
def test_gradients_reach_the_content_and_the_weights(name):
    model = load_model(name)
    content = torch.cat([tensor(x, (53, 37)) for x in ("china", "chelsea")]).requires_grad_()
    painted = model(content, tensor("coffee", (70, 90)).requires_grad_())
    assert painted.shape == content.shape and painted.min() >= 0 and painted.max() <= 1
    painted.square().mean().backward()
    for gradient in content.grad, torch.cat([x.grad.flatten() for x in model.parameters() if x.grad is not None]):
        assert gradient.isfinite().all() and gradient.abs().sum() > 0


def test_the_gradient_reaches_the_style():
    style = tensor("coffee", (64, 64)).requires_grad_()
    load_model()(tensor("china", (48, 48)), style).mean().backward()
    assert style.grad.isfinite().all() and style.grad.abs().sum() > 0


def test_it_paints_as_a_stylizer_does():
    content, style = tensor("china", (256, 192)), tensor("coffee", (256, 256))
    with torch.no_grad():
        painted = load_model("dh-mamba")(content, style)
    assert (painted - mogao.Stylizer("dh-mamba")(content, style)).abs().mean() < 2 / 255


@pytest.mark.parametrize(
    "shapes", [((3, 8, 8), (1, 3, 8, 8)), ((1, 4, 8, 8), (1, 3, 8, 8)), ((3, 3, 8, 8), (2, 3, 8, 8))]
)
def test_wrong_shapes_are_refused(shapes):
    with pytest.raises(mogao.MogaoError, match="batch"):
        load_model("stymam")(*map(torch.rand, shapes))


def test_every_shipped_file_is_listed(capsys):
    assert run(["models"]) == 0
    listed = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert listed == list(MODELS) and set(listed) == {path.stem for path in SHIPPED.parent.glob("*.safetensors")}


def test_a_users_run_comes_before_a_shipped_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert weights_path("stymam") == SHIPPED.with_stem("stymam")
    (tmp_path / "stymam").mkdir()
    assert weights_path("stymam").resolve() == tmp_path / "stymam" / "weights.safetensors"


def test_weights_that_restore_are_refused_for_painting():
    for load in load_model, mogao.Stylizer:
        with pytest.raises(mogao.MogaoError, match="mogao restore"):
            load(SHIPPED.parent / "restore" / "inpainting.safetensors")
