"""Style files. One holds a `StyleSpec`, and not what a network made of it, so it outlives the shipped weights."""

from pathlib import Path
from typing import Any

from torch import Tensor

from mogao.color.palette import Palette
from mogao.errors import MogaoError
from mogao.models.network import StyleParams
from mogao.models.stored import load_tensors, save_tensors
from mogao.models.weights import assemble
from mogao.render.layers import Surface
from mogao.styles.spec import StyleSpec

FORMAT = 2
_WEIGHTS = "weights."


def save_style(spec: StyleSpec, path: Path) -> None:
    tensors = spec.palette._asdict()
    style: dict[str, Any] = {"params": spec.params._asdict(), "surface": spec.surface._asdict()}
    if spec.network is not None:
        tensors |= {_WEIGHTS + name: tensor.half() for name, tensor in spec.network.state_dict().items()}
        style |= {"network": spec.network.config.model_dump(mode="json"), "collection": spec.collection}
    elif spec.picture is not None:
        tensors["picture"] = (spec.picture * 255).round().byte()
    save_tensors(path, "style", FORMAT, tensors, {"style": style})


def load_style(path: Path) -> StyleSpec:
    tensors, header = load_tensors(path, "style", FORMAT)
    try:
        style = header["style"]
        if header["format"] == 1:
            _migrate(tensors, style)
        weights = {name.removeprefix(_WEIGHTS): t for name, t in tensors.items() if name.startswith(_WEIGHTS)}
        return StyleSpec(
            None if weights else tensors["picture"] / 255,
            StyleParams(**style["params"]),
            Palette(*(tensors[name] for name in Palette._fields)),
            Surface(**style["surface"]),
            assemble(style["network"], weights) if weights else None,
            style.get("collection", ""),
        )
    except (KeyError, TypeError, ValueError, RuntimeError):
        raise MogaoError(f"{path}: the style file is damaged; learn it again, or restore it from a copy") from None


def _migrate(tensors: dict[str, Tensor], style: dict[str, Any]) -> None:
    """From format 1, which 0.3.0 wrote."""
    tensors["source_colors"], tensors["transport_strength"] = tensors.pop("subjects"), tensors.pop("insistence")
    style["params"] = style.pop("manner")
