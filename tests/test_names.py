import subprocess
import sys


def test_the_listed_names_need_no_extra():
    extras = ["av", "huggingface_hub", "onnx", "onnx_ir", "onnxscript", "scipy", "tensorboard"]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({extras}));from mogao import *; import mogao; print(*dir(mogao))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert {"Stylizer", "evaluate", "paint_frames"} <= set(done.stdout.split())
