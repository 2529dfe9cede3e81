import json
import shutil
from pathlib import Path

import pytest

from mogao.evaluation.scoring import evaluate
from mogao.training.ablation.rows import ROWS
from mogao.training.ablation.study import runs
from mogao.training.ablation.table import table
from mogao.training.data import picture_set
from mogao.training.recipe import load_recipe
from mogao.training.run import TrainingJob

SMALL = [f"{role}.{setting}" for role in ("content", "style") for setting in ("crop=32", "sides=[32]", "held_out=0.4")]


def test_the_rows_are_the_papers_and_differ_in_nothing_else():
    recipe = load_recipe("dh-mamba-paper")
    planned = runs(TrainingJob(recipe, [], [], Path("out")), [], 2)
    assert len({job.recipe for _, job in planned}) == len({job.output for _, job in planned}) == 20
    budget = {"content", "style", "optimizer", "schedule"}
    assert all(job.recipe.model_dump(include=budget) == recipe.model_dump(include=budget) for _, job in planned)
    networks = {row: job.recipe.network for row, job in planned}
    table_3 = {
        place: (networks[row].style_dynamics, networks[row].hsv_modulator, networks[row].cross_mamba)
        for row in ROWS
        for place in ROWS[row].paper
        if place.startswith("3")
    }
    assert table_3 == {
        "3 Baseline": (False, False, False),
        "3 A": (True, False, False),
        "3 B": (False, True, False),
        "3 dt + HSV": (True, True, False),
        "3 Full, 4 A": (True, True, True),
    }


def test_the_table_gives_means_and_the_pooled_deviation():
    def scores(*values):
        return [dict.fromkeys(("ArtFID", "FID", "LPIPS", "CFSD"), value) for value in values]

    text = table({"full": scores(10, 12), "baseline": scores(20, 34)}, *scores(50))
    assert "| `baseline` | 3 Baseline | 195.4 | 27.0 | 27.0 | 27.000 | 27.000 | 20.0, 34.0 |" in text
    assert "| Deviation between seeds |  |  | 7.1 | 7.1 | 7.071 |" in text  # the root of (2 + 98) / 2
    assert "Deviation" not in table({"full": scores(10)}, *scores(50))


@pytest.mark.hub
def test_a_study_resumes_and_scores_as_evaluate_does(mogao, data):
    def ablate(*rows):
        options = [word for change in SMALL for word in ("--set", change)] + [f"--row={row}" for row in rows]
        return mogao("study", "--steps", 2, "--seeds", 1, *options, recipe="dh-mamba-tiny", command="ablate")

    _, first, _ = ablate("full")
    kept = (data / "study/full-0/scores.json").stat().st_mtime_ns
    status, second, err = ablate("full", "baseline")
    assert status == 0 and "full-0 is already finished" in err and "baseline-0: training for 2 steps" in err
    assert first.splitlines()[2] == second.splitlines()[2] and "`baseline`" in second
    assert (data / "study/full-0/scores.json").stat().st_mtime_ns == kept
    assert json.loads((data / "study/baseline-0/run.json").read_text())["recipe"]["network"]["cross_mamba"] is False

    for name in ("photos", "murals"):
        (data / "held" / name).mkdir(parents=True)
        for path in picture_set([data / name], 0.4).validation[0]:
            shutil.copy(path, data / "held" / name)
    untouched = evaluate(data / "held/photos", data / "held/murals", data / "held/photos", size=32)
    assert f"| Untouched photos |  |  | {untouched.artfid:.1f} | {untouched.fid:.1f} | 0.000 | 0.000 |" in second


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--row", "H"], "no row called H; the rows are full, baseline"),
        (["--set", "content.held_out=0"], "raise content.held_out"),
        (["--set", "objective={name='toy'}"], "need a recipe with the dh-mamba objective"),
    ],
)
def test_a_mistake_is_refused_before_any_training(mogao, data, options, message):
    status, _, err = mogao("study", *options, recipe="dh-mamba-tiny", command="ablate")
    assert status == 1 and message in err and not (data / "study").exists()
