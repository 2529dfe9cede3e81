import logging
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image
from skimage import color, data

import mogao
from mogao.cli.app import run

ROOT = Path(__file__).parents[2]
BRUSHED = ROOT / "samples/picos.jpg"  # a style with a stroke texture, so that every step is in the graph


def photo(width, height):
    return np.asarray(Image.fromarray(data.astronaut()).resize((width, height)), np.float32) / 255


def painted(session, pixels):
    return session.run(None, {"photo": pixels.transpose(2, 0, 1)[None]})[0][0].transpose(1, 2, 0)


def difference(one, other):
    assert one.shape == other.shape
    return color.deltaE_ciede2000(color.rgb2lab(one), color.rgb2lab(other)).mean()


def export(*arguments):
    # Once pytest listens to this logger, PyTorch writes out every step of its tracing, which is slow.
    with mock.patch.object(logging.getLogger("torch.__trace"), "handlers", []):
        assert run(["export", *map(str, arguments)]) == 0


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "飞天.onnx"
    export("--style", BRUSHED, "-o", path)
    return path


def test_the_graph_is_one_standard_file_that_names_no_folder(graph):
    model = onnx.load(graph)
    onnx.checker.check_model(model)
    assert {node.domain for node in model.graph.node} == {""} and not model.functions
    assert [end.name for end in (*model.graph.input, *model.graph.output)] == ["photo", "painting"]
    assert list(graph.parent.iterdir()) == [graph]
    assert not any(folder.encode() in graph.read_bytes() for folder in (str(ROOT), "site-packages"))


def test_the_graph_paints_as_the_library_does_at_any_size(graph):
    assert mogao.Stylizer().style(BRUSHED).parts[0].stroke_texture is not None
    session = onnxruntime.InferenceSession(graph)
    for size in (512, 512), (801, 533), (1101, 300), (60, 131), (1, 1), (1, 5000):
        assert difference(painted(session, photo(*size)), mogao.stylize(photo(*size), BRUSHED)) < 1, size


def test_the_example_paints_without_pytorch(graph, tmp_path):
    source, output = tmp_path / "in.png", tmp_path / "out.png"
    Image.fromarray(data.astronaut()[:200]).save(source)
    script = "import runpy, sys; sys.modules.update(torch=None, mogao=None); runpy.run_path(sys.argv.pop(1))"
    subprocess.run([sys.executable, "-c", script, ROOT / "examples/onnx_paint.py", graph, source, output], check=True)
    assert difference(np.array(Image.open(output)), np.array(mogao.stylize(source, BRUSHED))) < 1


def test_a_blend_of_the_default_style_with_another_network(tmp_path):
    stylizer = mogao.Stylizer()
    style = stylizer.blend([("dunhuang", 4), ("ukiyoe", 1)])
    with mock.patch.object(logging.getLogger("torch.__trace"), "handlers", []):
        mogao.export_onnx(tmp_path / "a.onnx", style, stylizer=stylizer)
    session = onnxruntime.InferenceSession(tmp_path / "a.onnx")
    for size in (401, 333), (1, 1):
        assert difference(painted(session, photo(*size)), stylizer(photo(*size), style)) < 1, size


def test_stymam_with_every_control_built_in(tmp_path):
    controls = {"strength": 0.8, "color": 0.7, "hue": 0.6, "saturation": 0.5, "value": 0.9, "brush": 3, "size": 400}
    export("--style", "vangogh", "-o", tmp_path / "a.onnx", *(f"--{name}={to}" for name, to in controls.items()))
    session = onnxruntime.InferenceSession(tmp_path / "a.onnx")
    for size in (640, 427), (97, 150), (900, 9):
        assert difference(painted(session, photo(*size)), mogao.stylize(photo(*size), "vangogh", **controls)) < 1, size


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("-o a.png", "end in .onnx"), ("-o a.onnx --style nobody", "no style"), ("-o a.onnx --hue 2", "hue")],
)
def test_a_mistake_is_one_line_and_writes_nothing(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run(["export", *arguments.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not list(tmp_path.iterdir())
