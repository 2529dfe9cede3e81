import os
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

if "PYTEST_XDIST_WORKER" in os.environ:  # Idle OpenMP threads spin, and would take the other workers' cores.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def peers():
    """The `timm` and `lpips` packages, which `pip install --no-deps lpips timm` brings.

    Both import torchvision, which Mogao does without, and neither needs it here.
    """
    parts = ["", ".ops", ".ops.misc", ".datasets", ".transforms", ".transforms.functional"]
    with pytest.MonkeyPatch.context() as patch:
        for part in parts:
            patch.setitem(sys.modules, f"torchvision{part}", MagicMock(FrozenBatchNorm2d=type("Unused", (), {})))
        return SimpleNamespace(timm=pytest.importorskip("timm"), lpips=pytest.importorskip("lpips"))


@pytest.fixture
def hub_networks(tmp_path):
    """A folder for `--networks`, with links to the hub's VGG-16 and Inception v3."""
    from huggingface_hub import hf_hub_download

    (folder := tmp_path / "networks").mkdir()
    for name in ("vgg16", "inception_v3"):
        (folder / f"{name}.safetensors").symlink_to(hf_hub_download(f"timm/{name}.tv_in1k", "model.safetensors"))
    return folder
