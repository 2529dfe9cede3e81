"""Paint photographs and video in the manner of the Dunhuang murals."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mogao.errors import MogaoError

if TYPE_CHECKING:
    from mogao.evaluation.scoring import evaluate
    from mogao.painting.batch import paint_folder
    from mogao.painting.export import export_onnx as export_onnx  # It needs an extra, so it is not in __all__.
    from mogao.painting.files import paint_file
    from mogao.painting.recoloring.recolorer import Recolorer, recolor
    from mogao.painting.recoloring.regions import Region
    from mogao.painting.stylizer import Stylizer, stylize
    from mogao.painting.video import paint_frames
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
    "Recolorer": "mogao.painting.recoloring.recolorer",
    "Region": "mogao.painting.recoloring.regions",
    "Stylizer": "mogao.painting.stylizer",
    "paint_file": "mogao.painting.files",
    "paint_folder": "mogao.painting.batch",
    "paint_frames": "mogao.painting.video",
    "stylize": "mogao.painting.stylizer",
    "evaluate": "mogao.evaluation.scoring",
    "export_onnx": "mogao.painting.export",
    "learn": "mogao.training.learning",
    "recolor": "mogao.painting.recoloring.recolorer",
    "selective_scan": "mogao.scan",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mogao' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
