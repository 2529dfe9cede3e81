import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import torch

import mogao
from mogao.kernels.defaults import torch_defaults


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    yield
    found = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    assert found == dtype


def painted():
    photo = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    stylizer = mogao.Stylizer()
    options = {"style": stylizer.blend([(photo, 1), ("monet", 1)]), "brush": 4, "color": 0.8, "hue": 0.5}
    return [
        stylizer(photo, **options),
        *mogao.paint_frames([photo, np.roll(photo, 2, 1)], stylizer=stylizer, **options),
    ]


def test_the_callers_torch_settings_do_not_change_the_pixels():
    wanted = painted()
    for setting in (
        torch.autocast("cpu", torch.float16),
        torch.inference_mode(),
        torch.device("meta"),
        default_dtype(torch.float64),
        default_dtype(torch.bfloat16),
    ):
        with setting:
            made = painted()
        np.testing.assert_array_equal(made, wanted)


def test_nor_do_those_in_force_at_import():
    script = (
        "import numpy, torch, mogao; torch.set_default_dtype(torch.float64); torch.set_default_device('meta');"
        "print(mogao.stylize(numpy.eye(8), numpy.eye(8), brush=4).mean())"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert float(done.stdout) == pytest.approx(mogao.stylize(np.eye(8), np.eye(8), brush=4).mean(), abs=1e-3)


def test_calls_may_end_in_any_order():
    with default_dtype(torch.float64):
        first, second = torch_defaults(), torch_defaults()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        during = torch.get_default_dtype()
        second.__exit__(None, None, None)
    assert during == torch.float32
