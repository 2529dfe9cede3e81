import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mogao
from mogao.cli.app import run


def pixels(name):
    return np.asarray(Image.open(name), int)


def tree():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    colors = np.random.default_rng(0).integers(60, 200, (3, 4, 3), np.uint8)
    intact = Image.fromarray(colors).resize((64, 48), Image.BICUBIC)
    intact.save("intact.png")
    Path("scans/north").mkdir(parents=True)
    for name in "wall.png", "scans/north/飞天 [1].png":
        intact.point(lambda level: 0.6 * level + 85).save(name)
    left = np.tile(np.arange(64) < 32, (48, 1))
    for name, mask in ("left.png", left), ("right.png", ~left), ("tall.png", left.T):
        Image.fromarray(mask).save(name)
    Image.new("L", (64, 48), 255).save("white.png")
    Path("scans/empty.jpg").touch()
    Path("scans/tour.mp4").touch()


@pytest.fixture
def recolor(capsys):
    """Run the command, check its exit status, and give the lines that it said."""

    def call(arguments, status=0):
        assert run(["recolor", *shlex.split(arguments)]) == status
        return capsys.readouterr().err.splitlines()

    return call


def test_the_command_gives_what_python_gives_and_a_report(recolor):
    assert recolor("wall.png --reference intact.png -o out.png --strength 0.8 --value 0.5 --report out.html") == []
    np.testing.assert_array_equal(pixels("out.png"), mogao.recolor("wall.png", "intact.png", strength=0.8, value=0.5))
    assert "Colour hypothesis: wall.png" in Path("out.html").read_text(encoding="utf-8")


def test_losses_remarks_and_other_hypotheses_reach_the_output_and_a_folder_run_notices_them(recolor):
    recolor("wall.png --pin a0a0a0=b09880 -o first.png --note 'An ochre ground.'")
    command = "wall.png -r intact.png --losses left.png -o done --report done/wall.html"
    recolor(command)
    np.testing.assert_array_equal(pixels("done/wall.png"), mogao.recolor("wall.png", "intact.png", losses="left.png"))
    np.testing.assert_array_equal(pixels("done/wall.png")[:, :32], pixels("wall.png")[:, :32])
    assert "1 up to date" in recolor(command)[0]
    for more, words in ("--compare first.png", "An ochre ground."), ("--author 'Li Mei'", "Li Mei"):
        assert "1 recoloured" in recolor(f"{command} {more}")[0]
        assert words in Path("done/wall.html").read_text(encoding="utf-8")


def test_a_numbered_pin_is_for_its_mask_and_each_mask_has_a_lut(recolor):
    masks = "--mask left.png --mask right.png"
    recolor(f"wall.png {masks} --pin 1:a0a0a0=a0a0a0 --pin 2:a0a0a0=b09880 -o out.png --save-lut wall.cube")
    moved = np.abs(pixels("out.png") - pixels("wall.png"))
    assert moved[:, :32].mean() < 0.2
    assert moved[:, 32:].mean() > 3
    recolor(f"wall.png {masks} --lut wall-1.cube --lut wall-2.cube -o again.png")
    np.testing.assert_array_equal(pixels("again.png"), pixels("out.png"))


def test_a_lut_is_applied_to_a_folder_past_a_bad_file_and_over_no_strangers_file(recolor):
    recolor("wall.png -r intact.png -o out.png --save-lut wall.cube")
    for counts in "1 recoloured, 0 up to date, 1 failed", "0 recoloured, 1 up to date, 1 failed":
        said = recolor("scans --lut wall.cube -o done", 1)
        assert "empty.jpg" in said[0]
        assert counts in said[1]
    result = Path("done/north/飞天 [1].png")
    np.testing.assert_array_equal(pixels(result), pixels("out.png"))
    result.write_text("mine")
    assert any("did not recolour it" in line for line in recolor("scans --lut wall.cube -o done", 1))
    assert result.read_text() == "mine"


def test_a_bad_name_fails_alone(recolor):
    Image.open("wall.png").save(f"scans/{'long' * 62}.gif")  # With .png added, no file can have this name.
    Path(os.fsdecode(b"scans/caf\xe9.png")).write_bytes(Path("wall.png").read_bytes())
    *_, long, summary = recolor("scans --pin a0a0a0=b09880 -o done", 1)
    assert "too long" in long
    assert "2 recoloured, 0 up to date, 2 failed" in summary


@pytest.mark.parametrize("name", ["wall.png", "wall.html", "wall.cube"])
def test_a_folder_run_replaces_only_its_own_unchanged_picture_report_and_lut(recolor, name):
    command = "wall.png --pin a0a0a0=b09880 -o done --report done/wall.html --save-lut done/wall.cube"
    recolor(command)
    assert "1 up to date" in recolor(command)[0]
    before = tree()
    recolor(f"{command} --strength 0.5")
    assert tree()[Path("done", name)] != before[Path("done", name)]
    with Path("done", name).open("ab") as file:
        file.write(b"# A note of mine")
    before = tree()
    assert f"done/{name} may have been changed" in recolor(command, 1)[0]
    assert tree() == before
    assert max(map(len, Path("done/wall.cube").read_bytes().splitlines())) <= 250


def test_recoloring_does_not_import_pytorch():
    code = "import sys; from mogao.cli.app import run; sys.exit(run(sys.argv[1:]) or 'torch' in sys.modules)"
    arguments = "recolor wall.png intact.png --pin a0a0a0=b09880 --mask left.png -o done"
    subprocess.run([sys.executable, "-c", code, *arguments.split()], check=True)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("-o out.png", "nothing to recolour from"),
        ("-r missing.png -o out.png", "missing.png"),
        ("-r scans/empty.jpg -o out.png", "empty"),
        ("-r intact.png -o intact.png", "overwrite the input"),
        ("-r intact.png -o wall.png", "overwrite the input"),
        ("-r intact.png -o left.png --mask left.png", "overwrite the input"),
        ("-r intact.png -o out.bmp", "must end in"),
        ("-r intact.png -o out.png --report out.txt", "must end in .html"),
        ("-r intact.png -o out.png --save-lut out.txt", "must end in .cube"),
        ("-r intact.png -o out.png --hue 2", "hue"),
        ("-r intact.png -o out.png --mask tall.png", "shape"),
        ("-r intact.png -o out.png --lut wall.cube", "takes no --reference"),
        ("-r intact.png -r wall.png -r wall.png --mask left.png --mask right.png -o out.png", "one for each"),
        ("intact.png -r intact.png -o out --report out.html", "take one input"),
        ("-r intact.png -o out.png" + " --mask left.png" * 65, "limit of 64"),
        ("-r intact.png -o out.png --losses tall.png", "shape"),
        ("-r intact.png -o out.png --losses white.png", "white all over"),
        ("-r intact.png -o left.png --losses left.png", "overwrite the input"),
        ("-r intact.png -o out.png --compare intact.png", "needs --report"),
        ("-r intact.png -o out.png --compare intact.png --report out.html", "did not make it from wall.png"),
        pytest.param("-r intact.png -o out.png --note " + "a" * 2001, "limit of 2,000", id="long note"),
        ("--pin 3:red=blue -o out.png", "for mask 3"),
        ("--lut intact.png -o out.png", "as a .cube table"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(recolor, arguments, reason):
    before = tree()
    [line] = recolor(f"wall.png {arguments}", 1)
    assert reason in line
    assert tree() == before
