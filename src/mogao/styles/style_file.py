"""Style files. One holds what painting needs, and not the picture, so sharing it does not share the artwork."""

from pathlib import Path
from typing import Any

from torch import Tensor

from mogao.color.palette import Palette
from mogao.errors import MogaoError
from mogao.kernels.defaults import torch_defaults
from mogao.models.catalog import SHIPPED
from mogao.models.network import StyleParams
from mogao.models.stored import load_tensors, save_tensors
from mogao.models.weights import assemble, load_weights
from mogao.render.layers import Surface
from mogao.render.stroke_texture import TEXTURE_SIDE, make_stroke_texture
from mogao.storage import file_hash
from mogao.styles.analysis import WALL
from mogao.styles.quilt import make_quilt
from mogao.styles.spec import StyleSpec

FORMAT = 2
_WEIGHTS, _ENCODING = "weights.", "encoding."
_TEXTURE_UNIT = 255


@torch_defaults()
def save_style(spec: StyleSpec, path: Path) -> None:
    tensors = spec.palette._asdict()
    style: dict[str, Any] = {"params": spec.params._asdict(), "surface": spec.surface._asdict()}
    if spec.network is not None and spec.collection:
        tensors |= {_WEIGHTS + name: tensor.half() for name, tensor in spec.network.state_dict().items()}
        style |= {"network": spec.network.config.model_dump(mode="json"), "collection": spec.collection}
    elif spec.picture is not None:
        picture, params = spec.network_input()
        style["model"], encoding = spec.stored_encoding or (
            file_hash(SHIPPED),
            load_weights(SHIPPED).encode(picture, params),
        )
        tensors |= {_ENCODING + name: tensor for name, tensor in encoding.items()}
        tensors["picture"] = (make_quilt(picture) * 255).round().byte()  # Other weights read the style from this.
        if spec.params.strokes:
            texture = make_stroke_texture(spec.picture) if spec.stored_texture is None else spec.stored_texture
            tensors["stroke_texture"] = (texture * _TEXTURE_UNIT).round().clamp(-127, 127).char()
    save_tensors(path, "style", FORMAT, tensors, {"style": style})


def load_style(path: Path) -> StyleSpec:
    tensors, header = load_tensors(path, "style", FORMAT)
    try:
        style = header["style"]
        if header["format"] == 1:
            _migrate(tensors, style)
        weights, encoding = (
            {name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(prefix)}
            for prefix in (_WEIGHTS, _ENCODING)
        )
        texture = tensors.get("stroke_texture")
        if texture is not None and texture.shape != (TEXTURE_SIDE + 1, TEXTURE_SIDE + 1, 4):
            raise ValueError  # The kernel that lays it checks no bounds.
        return StyleSpec(
            None if weights else tensors["picture"] / 255,
            StyleParams(**style["params"]),
            Palette(*(tensors[name] for name in Palette._fields)),
            Surface(**style["surface"]),
            assemble(style["network"], weights) if weights else None,
            style.get("collection", ""),
            stored_texture=None if texture is None else texture / _TEXTURE_UNIT,
            stored_encoding=(style["model"], encoding) if encoding else None,
        )
    except (KeyError, TypeError, ValueError, RuntimeError):
        raise MogaoError(f"{path}: the style file is damaged; learn it again, or restore it from a copy") from None


def _migrate(tensors: dict[str, Tensor], style: dict[str, Any]) -> None:
    """From format 1, which 0.3.0 wrote."""
    tensors["source_colors"], tensors["transport_strength"] = tensors.pop("subjects"), tensors.pop("insistence")
    style["params"] = style.pop("manner")
    style["surface"]["wear"] *= WALL.most_wear  # Its greatest wear was far from a ruin.
