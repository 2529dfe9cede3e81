"""One style and its controls as an ONNX graph that does all that a `Stylizer` does, at any size."""

import json
import logging
import warnings
from functools import reduce
from importlib.metadata import version
from typing import Any

import onnx_ir as ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass, DeduplicateHashedInitializersPass
from onnxscript import opset18 as op
from torch import Tensor, nn

from mogao.errors import MogaoError
from mogao.pipelines.drawing import draw_tensor
from mogao.pipelines.scale import working_factor
from mogao.pipelines.stylizer import StyleLike, Stylizer
from mogao.render.finish import Shape
from mogao.render.renderer import Renderer
from mogao.render.screen_print import ScreenPrint
from mogao.scan.onnx import TRANSLATIONS
from mogao.settings import Settings
from mogao.storage import PathLike, atomic, check_suffix
from mogao.styles.catalog import DEFAULT_STYLE
from mogao.styles.encoded import Style

OPSET = 20
# The exporter's own lerp computes two forms and chooses between them, which takes four times as long.
_LERP: dict[Any, Any] = dict.fromkeys(
    (torch.ops.aten.lerp.Scalar, torch.ops.aten.lerp.Tensor),
    lambda start, end, weight: op.Add(start, op.Mul(op.Sub(end, start), weight)),
)


def export_onnx(
    path: PathLike, style: StyleLike = DEFAULT_STYLE, *, stylizer: Stylizer | None = None, **controls: Any
) -> None:
    """Write a graph from `photo` to `painting`, both float32 [1, 3, H, W] from 0 to 1."""
    settings = Settings(**controls)
    check_suffix(path, "graph", ".onnx")
    if settings.paper or settings.ground or settings.halo:
        raise MogaoError("a graph cannot hold a paper, a ground or a halo; in place of a paper, give a size")
    stylizer = stylizer or Stylizer()
    encoded = stylizer.style(style)
    if stylizer.device.type != "cpu":
        raise MogaoError("a graph is exported from a Stylizer on the CPU, and not on a GPU")
    with atomic(path) as temporary:
        model = _traced(_Graph(encoded, settings))
        record = {"style": encoded.fingerprint, "weights": stylizer.fingerprint, "settings": settings.model_dump()}
        model.metadata_props["mogao"] = json.dumps({"version": version("mogao"), **record})
        ir.save(model, temporary)


class _Graph(nn.Module):
    """PyTorch cannot trace a network at sizes that are computed in floating point. So `forward` is told its sizes,
    and also returns what they should be; `_traced` then joins the one to the other."""

    def __init__(self, style: Style, settings: Settings) -> None:
        super().__init__()
        self.style, self.settings = style, settings
        self.networks, self.renderer = nn.ModuleList(part.network for part in style.parts), Renderer(settings)
        self.stride = style.stride

    def forward(self, photo: Tensor, output: Shape, working: Shape, cells: Shape, large: Shape) -> tuple[Tensor, ...]:
        """`cells` is the working size in strides, rounded up, and `large` the greater of it and the output's."""
        settings = self.settings
        output = output if settings.size else (photo.shape[2], photo.shape[3])
        pixels = (_resized(photo, working) * 255).round()[0].permute(1, 2, 0)
        padded = cells[0] * self.stride, cells[1] * self.stride
        layers = draw_tensor(pixels, self.style, settings, photo.device, padded=padded)

        def resize(rgb: Tensor) -> Tensor:
            return _cubic(rgb, output, reducing=True).clamp(0, 1)

        if settings.palette:
            painted = ScreenPrint(layers, settings)(output, None, large, resize)
        else:
            painted = self.renderer(layers, large, resize=resize)
        if settings.strength < 1:
            painted = (_resized(photo, output) if settings.size else photo).lerp(painted, settings.strength)
        return painted, *self._sizes(photo)

    def _sizes(self, photo: Tensor) -> tuple[Tensor, ...]:
        height, width = sides = [torch.scalar_tensor(side, dtype=torch.float64) for side in photo.shape[2:]]
        size, brush, stride = self.settings.longer_side(1, 1), self.settings.brush, self.stride
        scale = size / _most(*sides) if size else 1
        factors = scale, working_factor(width, height, size, brush, _least, _most)
        output, working = ((torch.stack(sides) * factor).round().clamp(min=1).long() for factor in factors)
        return torch.cat([output, working, (working + stride - 1) // stride, output.maximum(working)]).unbind()


def _traced(module: _Graph) -> ir.Model:
    # The example's sizes all differ, or the tracer would take those that are equal for one.
    stride, free = module.stride, torch.export.Dim.AUTO
    example = torch.zeros(1, 3, 1201, 1603), (1301, 1709), (37 * stride - 1, 43 * stride - 1), (37, 43), (1409, 1801)
    for chatty in "torch.onnx", "onnxscript":
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            module.eval(),
            example,
            input_names=["photo"],
            output_names=["painting"],
            dynamic_shapes=({2: free, 3: free}, *[(free, free)] * 4),
            custom_translation_table=_LERP | TRANSLATIONS,
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    graph = program.model.graph
    while len(graph.inputs) > 1:
        ir.convenience.replace_all_uses_with(graph.inputs.pop(), graph.outputs.pop())
    graph.sort()
    graph.inputs[0].shape = ir.Shape([1, 3, "height", "width"])
    graph.outputs[0].shape = ir.Shape([1, 3, "rows", "columns"]) if module.settings.size else graph.inputs[0].shape
    ClearMetadataAndDocStringPass()(program.model)  # Each node would name the source file that made it.
    return DeduplicateHashedInitializersPass()(program.model).model


def _resized(pixels: Tensor, size: Shape) -> Tensor:
    """As `media.vips.resize`."""
    small = tuple(torch.sym_min(own, side) for own, side in zip(pixels.shape[2:], size, strict=True))
    return _cubic(_cubic(pixels, small, reducing=True), size, reducing=False).clamp(0, 1)


def _cubic(pixels: Tensor, size: tuple[int, ...], reducing: bool) -> Tensor:
    """ONNX has no Lanczos filter to reduce with, and a sharper cubic comes close."""
    shape = torch.stack([torch.scalar_tensor(side, dtype=torch.int64) for side in (1, 3, *size)])
    options: dict[str, Any] = {"mode": "cubic", "cubic_coeff_a": -0.8 if reducing else -0.5, "antialias": 1}
    return torch.onnx.ops.symbolic(
        "::Resize", (pixels, None, None, shape), options, dtype=pixels.dtype, shape=(1, 3, *size), version=OPSET
    )


def _least(*numbers: Any) -> Tensor:
    return reduce(torch.minimum, (torch.as_tensor(number, dtype=torch.float64) for number in numbers))


def _most(*numbers: Any) -> Tensor:
    return -_least(*(-number for number in numbers))
