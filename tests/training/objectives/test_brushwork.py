import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from skimage import data as samples

from mogao import Stylizer
from mogao.models.catalog import SHIPPED
from mogao.models.weights import load_weights
from mogao.training.objectives.brushwork import BrushworkObjective, BrushworkSettings
from mogao.training.objectives.pairs import paired
from mogao.training.trainer import Trainer

pytestmark = pytest.mark.hub
SMALL = [
    word
    for role in ("content", "style")
    for key in ("batch=2", "crop=64", "sides=[64]")
    for word in ("--set", f"{role}.{key}")
]


@pytest.mark.parametrize("name", ["coffee", "colorwheel"])
def test_training_sees_the_picture_that_a_stylizer_paints(name, monkeypatch):
    monkeypatch.setattr("mogao.kernels.devices.fast_dtype", lambda device: torch.float32)
    photo, style = (
        torch.from_numpy(x[60:316, 60:316].copy()).permute(2, 0, 1)[None] / 255
        for x in (samples.astronaut(), getattr(samples, name)())
    )
    pairs, painter = paired(0.4 * photo, style, torch.Generator().manual_seed(1)), Stylizer()
    pairs.uniform.zero_()  # the wall's own corner
    assert pairs.gain > 1.1
    assert pairs.colored
    objective = BrushworkObjective(BrushworkSettings(name="brushwork"))
    drawn, _ = objective._drawn(painter.network, (pairs.photo / 255 * pairs.gain).clamp(max=1), pairs)
    wanted = painter(pairs.photo, pairs.real) / 255
    assert (drawn.painting.clamp(0, 1) - wanted).abs().mean() < 0.6 / 255


def test_a_resumed_run_keeps_its_teacher_and_its_critic(mogao, data, monkeypatch):
    words = *SMALL, "--steps", 3, "--start", SHIPPED, "--set", "every.checkpoint=1", "--set", "schedule.warmup_steps=0"
    assert mogao("whole", *words, recipe="brushwork")[0] == 0
    step = Trainer.step

    def interrupted(self, batch, number, rate):
        if number == 2:
            raise KeyboardInterrupt
        return step(self, batch, number, rate)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "step", interrupted)
        assert mogao("broken", *words, recipe="brushwork")[0] != 0
    assert "resuming at step 2" in mogao("broken", *words, recipe="brushwork")[1]
    whole, broken = (load_file(data / run / "weights.safetensors") for run in ("whole", "broken"))
    torch.testing.assert_close(broken, whole, rtol=0, atol=0)
    for name, start in load_weights(SHIPPED).state_dict().items():
        if "to_filter_mixture.weight" in name or name.startswith("head."):
            assert not np.array_equal(whole[name], start.float()), name


@pytest.mark.parametrize(
    ("words", "cause"), [((), "give that with --start"), (("--start", SHIPPED, "--set", "style.crop=32"), "alike")]
)
def test_a_run_that_cannot_work_is_refused_in_one_line(mogao, data, words, cause):
    status, _, errors = mogao("run", *SMALL, *words, recipe="brushwork")
    assert status == 1
    assert cause in errors
    assert errors.count("\n") == 1
    assert not (data / "run").exists()
