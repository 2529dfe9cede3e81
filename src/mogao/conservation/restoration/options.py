"""The choices of a restoration. The command line reads them without waiting for PyTorch."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

from mogao.errors import MogaoError

Fill = Literal["paint", "neutral", "hatch"]
SENSITIVITY = 0.5


@dataclass(frozen=True)
class Options:
    fill: Fill = "paint"
    sensitivity: float = SENSITIVITY
    """How readily damage is marked, when there is no mask."""

    def __post_init__(self) -> None:
        if not (isinstance(self.fill, str) and self.fill in get_args(Fill)):
            raise MogaoError(f"fill must be one of {', '.join(get_args(Fill))}, not {self.fill!r}")
        if not (isinstance(self.sensitivity, Real) and 0 <= self.sensitivity <= 1):
            raise MogaoError(f"sensitivity must be a number from 0 to 1, not {self.sensitivity!r}")
