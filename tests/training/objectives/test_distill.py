import pytest
import torch

from mogao.models.catalog import SHIPPED
from mogao.models.network import Drawing
from mogao.models.weights import build, load_weights, save_weights
from mogao.styles.spec import built_in_spec
from mogao.training.objectives.distill import distillation_target
from mogao.training.objectives.regularizers import calm, enlarged


def test_a_speck_stays_in_foliage_and_fades_in_a_sky_and_no_fine_line_is_added():
    torch.manual_seed(0)
    photo = torch.tensor([0.4, 0.6, 0.9]).view(1, 3, 1, 1).repeat(1, 1, 128, 128)
    photo[..., 64:, :] = torch.tensor([0.2, 0.6, 0.2]).view(3, 1, 1) * torch.rand(64, 128)
    plain = torch.cat([photo, torch.full_like(photo[:, :1], -0.5)], 1)
    learnt = plain.clone()
    learnt[0, :3, [20, 100], 60] -= 0.3
    strokes, lines, kept = torch.ones(1, 4, 32, 32), torch.ones(1, 1, 32, 32), torch.tensor([[1, 0.8, 1, 1]])
    drawings = Drawing(learnt, strokes, lines), Drawing(plain, strokes, 0 * lines)
    wanted = distillation_target(photo, enlarged(calm(photo)), *drawings, kept)
    sky, foliage = (plain - wanted.planes)[0, 0, [20, 100], 60]
    assert sky < 0.08
    assert foliage > 0.29
    assert wanted.fine_lines.max() < 0.5


@pytest.fixture
def tidy(mogao, data):
    torch.manual_seed(0)
    save_weights(build(load_weights(SHIPPED).config.model_copy(update={"texture_code": 0})), data / "plain.safetensors")
    sets = (
        "content.crop=32",
        "content.sides=[32]",
        "schedule.warmup_steps=0",
        f"objective.plain={data}/plain.safetensors",
    )
    return lambda *words: mogao("run", *(f"--set={each}" for each in sets), "--steps", 4, *words, recipe="tidy")


def test_tidying_moves_the_ink_towards_the_plain_runs(tidy, data):
    """An untrained network's ink is 0 everywhere."""
    assert tidy("--start", SHIPPED)[0] == 0
    photo, noise, style = torch.rand(1, 3, 32, 32), torch.randn(1, 1, 32, 32), built_in_spec("dunhuang")
    before, after = (
        network(photo, network.encode(*style.network_input()), noise).ink.abs().mean()
        for network in map(load_weights, (SHIPPED, data / "run/weights.safetensors"))
    )
    assert after < before


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "as --start"),
        (("--start", SHIPPED, f"--set=objective.plain={SHIPPED}"), "the same weights"),
        (("--start", SHIPPED, "--set=objective.plain=nowhere"), "objective.plain must be"),
        (("--start", SHIPPED, "--set=style.batch=1"), "2 styles"),
        (("--start", SHIPPED, "--set=network.texture_code=0"), "it has network.texture_code=128"),
    ],
)
def test_a_run_that_cannot_work_is_refused_and_leaves_no_folder(tidy, data, words, cause):
    status, _, errors = tidy(*words)
    assert (status, errors.count("\n")) == (1, 1)
    assert cause in errors
    assert not (data / "run").exists()
