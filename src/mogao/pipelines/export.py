"""One style and its controls as an ONNX graph that does all that a `Stylizer` does, at any size."""

import json
import logging
import warnings
from functools import reduce
from importlib.metadata import version
from pathlib import Path
from typing import Any

import onnx_ir as ir
import torch
import torch.nn.functional as F
from onnx_ir.passes.common import ClearMetadataAndDocStringPass, DeduplicateHashedInitializersPass
from onnxscript import opset18 as op
from torch import Tensor, nn

from mogao.color.hsv import mix_hsv
from mogao.color.palette import exposure
from mogao.errors import MogaoError
from mogao.pipelines.scale import working_factor
from mogao.pipelines.stylizer import StyleLike, Stylizer
from mogao.render.reference import finish
from mogao.render.renderer import Coat
from mogao.render.strokes import lay_marks, mark_fineness
from mogao.render.wall import SIDE, noise
from mogao.scan.onnx import TRANSLATIONS
from mogao.settings import Settings
from mogao.storage import PathLike, atomic
from mogao.styles.catalog import DEFAULT_STYLE
from mogao.styles.spec import Style, sample_colors

OPSET = 20
# The exporter's own lerp computes two forms and chooses between them, which takes four times as long.
_LERP: dict[Any, Any] = dict.fromkeys(
    (torch.ops.aten.lerp.Scalar, torch.ops.aten.lerp.Tensor),
    lambda start, end, weight: op.Add(start, op.Mul(op.Sub(end, start), weight)),
)
Shape = tuple[int, int]
"""(height, width)"""


def export_onnx(
    path: PathLike, style: StyleLike = DEFAULT_STYLE, *, stylizer: Stylizer | None = None, **controls: Any
) -> None:
    """Write a graph from `photo` to `painting`, both float32 [1, 3, H, W] from 0 to 1."""
    settings = Settings(**controls)
    if Path(path).suffix.lower() != ".onnx":
        raise MogaoError(f"cannot write {path}: a graph's name must end in .onnx")
    stylizer = stylizer or Stylizer()
    encoded = stylizer.style(style)
    if len(encoded.parts) > 1 or stylizer.device.type != "cpu":
        raise MogaoError("a graph is exported from one network on the CPU, and not from a GPU or a blend of networks")
    with atomic(path) as temporary:
        model = _traced(_Painter(stylizer, encoded, settings))
        record = {"style": encoded.fingerprint, "weights": stylizer.fingerprint, "settings": settings.model_dump()}
        model.metadata_props["mogao"] = json.dumps({"version": version("mogao"), **record})
        ir.save(model, temporary)


class _Painter(nn.Module):
    """PyTorch cannot trace a network at sizes that are computed in floating point. So `forward` is told its sizes,
    and also returns what they should be; `_traced` then joins the one to the other."""

    def __init__(self, stylizer: Stylizer, style: Style, settings: Settings) -> None:
        super().__init__()
        self.stylizer, self.style, self.settings = stylizer, style, settings
        self.network, self.grain = style.parts[0].network, torch.from_numpy(noise(SIDE, SIDE)).half()  # exact

    def forward(self, photo: Tensor, output: Shape, working: Shape, cells: Shape, large: Shape) -> tuple[Tensor, ...]:
        """`cells` is the working size in strides, rounded up, and `large` the greater of it and the output's."""
        settings = self.settings
        output = output if settings.size else (photo.shape[2], photo.shape[3])
        plain, colored = self._coats((_resized(photo, working) * 255).round(), cells)

        def rendered(coat: Coat) -> Tensor:
            return _cubic(finish(coat.drawing, coat.table, coat.surface, *large), output, reducing=True).clamp(0, 1)

        painted = rendered(plain.toward(colored, settings.color))
        if min(shares := (settings.hue, settings.saturation, settings.value)) < 1:
            painted = mix_hsv(rendered(plain), painted, *shares)
        if settings.strength < 1:
            painted = (_resized(photo, output) if settings.size else photo).lerp(painted, settings.strength)
        return painted, *self._sizes(photo)

    def _sizes(self, photo: Tensor) -> tuple[Tensor, ...]:
        height, width = sides = [torch.scalar_tensor(side, dtype=torch.float64) for side in photo.shape[2:]]
        size, brush, stride = self.settings.size, self.settings.brush, self.network.stride
        scale = size / _most(*sides) if size else 1
        factors = scale, working_factor(width, height, size, brush, _least, _most)
        output, working = ((torch.stack(sides) * factor).round().clamp(min=1).long() for factor in factors)
        return torch.cat([output, working, (working + stride - 1) // stride, output.maximum(working)]).unbind()

    def _coats(self, pixels: Tensor, cells: Shape) -> tuple[Coat, Coat]:
        (height, width), (rows, columns) = pixels.shape[2:], (count * self.network.stride for count in cells)
        photo = F.pad(pixels / 255, [0, columns - width, 0, rows - height], "replicate")
        grain = self.grain[torch.arange(rows) % SIDE].index_select(1, torch.arange(columns) % SIDE)
        sample = sample_colors(pixels[0].permute(1, 2, 0), 40)
        part = self.style.parts[0]
        drawing, fields = part.draw(photo, grain[None, None].float(), exposure(*sample))
        if fields is not None and part.swatch is not None:
            drawing = lay_marks(drawing, fields, part.swatch[None], mark_fineness(height, width, self.settings.brush))
        drawing, photo = (x[..., :height, :width] for x in (drawing, photo))
        return self.stylizer.coats(drawing, photo, self.style, *sample)


def _traced(painter: _Painter) -> ir.Model:
    # The example's sizes all differ, or the tracer would take those that are equal for one.
    stride, free = painter.network.stride, torch.export.Dim.AUTO
    example = torch.zeros(1, 3, 1201, 1603), (1301, 1709), (37 * stride - 1, 43 * stride - 1), (37, 43), (1409, 1801)
    for chatty in "torch.onnx", "onnxscript":
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            painter.eval(),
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
    graph.outputs[0].shape = ir.Shape([1, 3, "rows", "columns"]) if painter.settings.size else graph.inputs[0].shape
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
