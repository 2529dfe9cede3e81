"""Paint photographs and video in the manner of the Dunhuang murals."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mogao.errors import MogaoError

if TYPE_CHECKING:
    from mogao.conservation.recolorer import Recolorer, recolor
    from mogao.conservation.regions import Region
    from mogao.evaluation.scoring import evaluate
    from mogao.pipelines.export import export_onnx as export_onnx  # It needs an extra, so it is not in __all__.
    from mogao.pipelines.files import paint_file, paint_folder
    from mogao.pipelines.stylizer import Stylizer, stylize
    from mogao.pipelines.video.frames import paint_frames
    from mogao.scan import selective_scan
    from mogao.training.learning import learn

__all__ = [
    "MogaoError",
    "Recolorer",
    "Region",
    "Stylizer",
    "evaluate",
    "learn",
    "paint_file",
    "paint_folder",
    "paint_frames",
    "recolor",
    "selective_scan",
    "stylize",
]

# Loaded on first use, so that `mogao --help` does not wait for PyTorch.
_HOMES = {
    "Recolorer": "mogao.conservation.recolorer",
    "Region": "mogao.conservation.regions",
    "Stylizer": "mogao.pipelines.stylizer",
    "paint_file": "mogao.pipelines.files",
    "paint_folder": "mogao.pipelines.files",
    "paint_frames": "mogao.pipelines.video.frames",
    "stylize": "mogao.pipelines.stylizer",
    "evaluate": "mogao.evaluation.scoring",
    "export_onnx": "mogao.pipelines.export",
    "learn": "mogao.training.learning",
    "recolor": "mogao.conservation.recolorer",
    "selective_scan": "mogao.scan",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mogao' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
