"""Paint photographs and video in the manner of the Dunhuang murals."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mogao.errors import MogaoError

if TYPE_CHECKING:
    from mogao.evaluation.scoring import evaluate
    from mogao.scan import selective_scan

__all__ = ["MogaoError", "evaluate", "selective_scan"]

# Loaded on first use, so that `mogao --help` does not wait for PyTorch.
_HOMES = {
    "evaluate": "mogao.evaluation.scoring",
    "selective_scan": "mogao.scan",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mogao' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
