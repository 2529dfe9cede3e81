import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from PIL import Image
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from mogao.training import folder

TOY = Path(__file__).with_name("toy.py")


def state(run):
    return load_file(run / "checkpoint.safetensors") | load_file(run / "weights.safetensors")


def files(run):
    return {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}


def board(run):
    return EventAccumulator(str(run / "log")).Reload()


def curve(run, tag):
    return {event.step: event.value for event in board(run).Scalars(tag)}


def test_a_run_reports_as_it_goes(mogao, data):
    status, out, err = mogao("run", "--steps", 16)
    assert (status, err) == (0, "")
    assert "step 4/16" in out and "left)" in out and "validation at step 4" in out
    fit = curve(data / "run", "validation/fit")
    assert list(fit) == [4, 8, 12, 16] and fit[16] < fit[4]
    assert f"step 5/16  fit {curve(data / 'run', 'training/fit')[5]:.4g}" in out
    assert [event.step for event in board(data / "run").Images("preview")] == [4, 8, 12, 16]
    with Image.open(data / "run/previews/0000016.jpg") as sheet:
        assert sheet.size == (4 * 20, 2 * 20)
    assert not (data / "run/cache").exists()


def test_a_killed_run_resumes_to_the_same_bits(mogao, arguments, data):
    killed = subprocess.run([sys.executable, TOY, *arguments("killed")], env=os.environ | {"KILL_AT": "5"})
    assert killed.returncode == -signal.SIGKILL
    assert "resuming at step 3 of 7" in mogao("killed")[1]
    mogao("whole", "--set", "every.preview=1", "--set", "every.checkpoint=9")
    torch.testing.assert_close(state(data / "killed"), state(data / "whole"), rtol=0, atol=0)
    logged = [(event.step, event.value) for event in board(data / "killed").Scalars("training/fit")]
    assert logged == list(curve(data / "whole", "training/fit").items())


@pytest.mark.parametrize("at", [3, 7])
@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
def test_a_stop_between_the_weights_and_the_checkpoint_loses_nothing(mogao, data, monkeypatch, at, optimizer):
    save, options = folder.save_tensors, ["--set", f"optimizer.name={optimizer}", "--set", "precision=auto"]

    def stop(*arguments):
        if arguments[-1]["step"] == at:
            raise KeyboardInterrupt
        save(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(folder, "save_tensors", stop)
        assert mogao("stopped", *options)[0] == 130
    for ending in (".safetensors", "-lock"):
        (data / f"stopped/.mogao-0123456789ab{ending}").write_bytes(b"half")
    assert mogao("stopped", *options)[0] == mogao("whole", *options)[0] == 0
    torch.testing.assert_close(state(data / "stopped"), state(data / "whole"), rtol=0, atol=0)
    assert not list((data / "stopped").glob(".mogao-*"))


def test_two_processes_equal_one_on_the_joined_batch(mogao, arguments, data):
    """The command is the manual's, with this folder's `toy` module in the place of `mogao`."""
    mogao("first", "--steps", 1)
    options = ["--start", data / "first", "--steps", 4, "--set", "objective.noise=0", "--set", "optimizer.name=adamw"]
    manual = (Path(__file__).parents[2] / "docs/training.md").read_text("utf-8")
    form = re.search(r"^torchrun --nproc-per-node \d+ (.*) mogao train", manual, re.MULTILINE)[1].split()
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = [*torchrun, "--nproc-per-node=2", *form, TOY.stem, *arguments("two", *options)]
    two = subprocess.run(command, cwd=TOY.parent, capture_output=True, text=True)
    assert two.returncode == 0, two.stderr
    assert two.stdout.count("on 2 × cpu") == 1
    mogao("one", *options)
    for tag in ("training/fit", "training/gradient", "training/critic_gradient"):
        assert curve(data / "two", tag) == pytest.approx(curve(data / "one", tag), rel=1e-4)
    torch.testing.assert_close(state(data / "two"), state(data / "one"), rtol=0, atol=1e-4)  # a step is 1e-2


def test_a_finished_run_says_so_and_another_run_never_replaces_it(mogao, data):
    mogao("run", "--steps", 2)
    before = files(data / "run")
    status, out, _ = mogao("run", "--steps", 2)
    assert status == 0 and "already finished" in out
    status, _, err = mogao("run", "--steps", 3)
    assert status == 1 and "holds another run (its schedule.steps is 2, not 3)" in err
    (data / "murals/0.png").unlink()
    status, _, err = mogao("run", "--steps", 2)
    assert status == 1 and "its style_pictures is" in err
    assert files(data / "run") == before


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("thesis.txt", "mine", "is not empty"),
        ("run.json", "[1]", "is not the record of a Mogao run"),
        ("run.json", json.dumps({"format": 99}), "newer Mogao"),
    ],
)
def test_a_folder_of_something_else_is_left_alone(mogao, data, name, text, message):
    (data / "run").mkdir()
    (data / "run" / name).write_text(text)
    status, _, err = mogao("run")
    assert status == 1 and message in err
    assert files(data / "run") == {data / "run" / name: text.encode()}


def test_one_folder_takes_one_process(mogao, data):
    with FileLock(data / "run/.lock"):
        assert "another process is training" in mogao("run")[2]


def test_a_loss_that_is_not_finite_keeps_the_last_checkpoint(mogao, data, monkeypatch):
    monkeypatch.setenv("NAN_AT", "4")
    status, _, err = mogao("run")
    assert status == 1 and "stopped at step 5: the fool loss is nan; the checkpoint of step 3 is intact" in err
    monkeypatch.delenv("NAN_AT")
    assert "resuming at step 3" in mogao("run")[1]
    mogao("whole")
    torch.testing.assert_close(state(data / "run"), state(data / "whole"), rtol=0, atol=0)


def test_weights_that_overflow_are_not_saved(mogao, data):
    huge = ["--set", "optimizer.lr=1e30", "--set", "optimizer.weight_decay=1e30", "--set", "optimizer.name=adamw"]
    status, _, err = mogao("run", "--steps", 1, *huge)
    assert status == 1 and "are not finite" in err and not list((data / "run").glob("*.safetensors"))


@pytest.mark.filterwarnings("default")
def test_unreadable_pictures_are_named_and_skipped(mogao, data):
    bad = {"photos/cut.png": (data / "photos/0.png").read_bytes()[:400], "murals/空.jpg": b"", "murals/x.jpg": b"text"}
    for name, contents in bad.items():
        (data / name).write_bytes(contents)
    Image.new("RGB", (2, 500)).save(data / "photos/thread.png")
    (data / "photos/gone.png").symlink_to("nowhere")
    status, out, err = mogao("run")
    assert status == 0 and "finished" in out
    assert [err.count(name) for name in (*bad, "thread.png", "gone.png")] == [1] * 5


@pytest.mark.filterwarnings("default")
def test_a_folder_with_nothing_to_read_is_an_error(mogao, data):
    for path in (data / "murals").iterdir():
        path.write_bytes(b"")
    status, _, err = mogao("run")
    assert status == 1 and "error: none of the pictures in" in err


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("photos/run", [], "is inside"),
        ("run", ["--style", "no-such-folder"], "there is no folder no-such-folder"),
        ("run", ["--set", "content.crop=15"], "content.crop"),
        ("run", ["--set", "content.sides=[20]", "--set", "content.crop=18"], "multiple of the network's stride"),
        ("run", ["--device", "abacus"], "no device called abacus"),
        ("run", ["--start", "no-such-file"], "no such weights file"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(mogao, data, output, options, message):
    status, _, err = mogao(output, *options)
    assert status == 1 and message in err and err.count("\n") == 1
    assert not (data / output).exists()


def test_a_run_can_start_from_another(mogao, data):
    mogao("first", "--steps", 3)
    mogao("second", "--steps", 1, "--start", data / "first", "--set", "optimizer.lr=1e-9", "--set", "seed=1")
    torch.testing.assert_close(*(load_file(data / run / "weights.safetensors") for run in ("first", "second")))
    assert "is not the recipe's" in mogao("third", "--start", data / "first", "--set", "network.code=4")[2]


def test_a_run_whose_recipe_has_since_changed_resumes_from_its_own_record(mogao, data):
    mogao("run", "--set", "optimizer.lr=0.0123")
    assert "run.json as the recipe" in mogao("run")[2]
    assert "already finished" in mogao("run", recipe=data / "run/run.json")[1]
    (data / "other.json").write_text("[1]")
    assert "not the record of a Mogao run" in mogao("run", recipe=data / "other.json")[2]


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_a_gpu_trains_the_weights_that_a_cpu_does(mogao, data):
    for device in "cpu", "cuda":
        assert mogao(device, "--device", device, "--set", "precision=float32")[0] == 0
    on_cpu, on_gpu = (load_file(data / device / "weights.safetensors") for device in ("cpu", "cuda"))
    assert torch.cat([(on_cpu[name] - on_gpu[name]).flatten() for name in on_cpu]).abs().mean() < 2e-3


def test_a_run_may_lie_under_a_name_that_is_not_utf_8(mogao, data):
    assert mogao("caf\udce9")[0] == 0
    assert list(curve((data / "caf\udce9").rename(data / "run"), "training/fit")) == list(range(1, 8))
