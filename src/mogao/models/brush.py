"""The shape of a painter's strokes, which a StyMam stores and `render/brush.py` lays."""

import torch
from pydantic import BaseModel, ConfigDict
from torch import Tensor


class Brush(BaseModel):
    """A painter's strokes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    length: float = 14
    width: float = 6
    """In pixels."""
    bend: float = 0.1
    taper: float = 2
    """0 is a block, and 2 an ellipse."""
    level: float = 0.05
    slant: float = 0.05
    swirl: float = 0.05
    scatter: float = 0.05
    """How hard a stroke is pulled from the forms: to the horizontal, to a rising diagonal, into eddies, at random."""
    light: float = 0.02
    warmth: float = 0.01
    tint: float = 0.005
    """How much strokes differ from each other: in lightness, from blue to yellow, and from green to red."""
    relief: float = 0.01
    ridges: float = 1.5
    """The depth of the marks of the bristles, and their number across a stroke."""
    rim: float = 0.01
    """How much darker a stroke is at its sides."""
    daring: float = 0.2
    """The largest difference in colour that a stroke will paint over."""
    fray: float = 1
    """How much light strokes break a contour, and dark ones thicken it."""

    def traits(self, factors: Tensor | None = None) -> Tensor:
        """Learnt `factors` move a trait by up to 30%, but never the size: a critic shrinks strokes to the cells."""
        traits = torch.tensor(list(self.model_dump().values()), dtype=torch.float32)
        if factors is None:
            return traits
        free = factors.new_tensor([name not in ("length", "width") for name in type(self).model_fields])
        return traits.to(factors.device) * 1.3 ** (free * (3 * factors).tanh())
