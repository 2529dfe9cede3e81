"""Style files. One holds a style's `Source`, not what a network made of it, so it outlives the shipped weights."""

from pathlib import Path
from typing import Any

import torch

from mogao.color.palette import Palette
from mogao.errors import MogaoError
from mogao.models.network import MANNER
from mogao.models.stored import load_tensors, save_tensors
from mogao.models.weights import assemble
from mogao.render.reference import Surface
from mogao.styles.spec import Source

FORMAT = 1
_WEIGHTS = "weights."


def save_style(source: Source, path: Path) -> None:
    tensors = {"picture": (source.picture * 255).round().byte(), **source.palette._asdict()}
    style: dict[str, Any] = {
        "manner": dict(zip(MANNER, source.manner.tolist(), strict=True)),
        "surface": source.surface._asdict(),
    }
    if source.network is not None:
        tensors |= {_WEIGHTS + name: tensor.half() for name, tensor in source.network.state_dict().items()}
        style |= {"network": source.network.config.model_dump(mode="json"), "collection": source.collection}
    save_tensors(path, "style", FORMAT, tensors, {"style": style})


def load_style(path: Path) -> Source:
    tensors, header = load_tensors(path, "style", FORMAT)
    try:
        style = header["style"]
        weights = {name.removeprefix(_WEIGHTS): t for name, t in tensors.items() if name.startswith(_WEIGHTS)}
        return Source(
            tensors["picture"] / 255,
            torch.tensor([style["manner"][trait] for trait in MANNER]),
            Palette(*(tensors[name] for name in Palette._fields)),
            Surface(**style["surface"]),
            assemble(style["network"], weights) if weights else None,
            style.get("collection", ""),
        )
    except (KeyError, TypeError, ValueError, RuntimeError):
        raise MogaoError(f"{path}: the style file is damaged; learn it again, or restore it from a copy") from None
