"""From a picture at the working size to layers: all the work that needs the whole picture at once."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from mogao.color.palette import sample_colors
from mogao.kernels.defaults import torch_defaults
from mogao.kernels.devices import fast_autocast
from mogao.render.finish import Shape
from mogao.render.layers import RenderLayers
from mogao.render.renderer import Renderer
from mogao.render.tones import SAMPLE_SIDE, exposure
from mogao.render.wall import IDENTITY, Similarity, noise
from mogao.settings import DEFAULTS, Settings
from mogao.styles.encoded import Style


@torch_defaults()
@torch.inference_mode()
def draw(
    working: np.ndarray, style: Style, settings: Settings = DEFAULTS, placement: Similarity = IDENTITY
) -> RenderLayers:
    """`working` is uint8 [h, w, 3|4], of `scale.working_size`.

    The ground and the halos are added by `regions.draw_regions`.
    """
    device = next(style.parts[0].network.parameters()).device
    with fast_autocast(device):
        return draw_tensor(torch.tensor(working), style, settings, device, placement)


def draw_tensor(
    pixels: Tensor,
    style: Style,
    settings: Settings,
    device: torch.device,
    placement: Similarity = IDENTITY,
    padded: Shape | None = None,
) -> RenderLayers:
    """`draw`, in a form that can be exported. `padded` is the size in whole strides, which a graph must be told."""
    (height, width), settings = pixels.shape[:2], settings.for_layers()
    with torch.autocast("cpu", enabled=False):
        sample = sample_colors(pixels, SAMPLE_SIDE)
        materials, gain = style.materials(sample), exposure(sample).to(device).flatten()
    rows, columns = padded or (height + -height % style.stride, width + -width % style.stride)
    mirrored = _mirrored(_mirrored(pixels[None, ..., :3], 1, rows), 2, columns).to(device)
    whole, covered = None, 0.0
    for network, encoding, texture, share in style.parts:
        photo = mirrored.permute(0, 3, 1, 2) / 255
        grain, own_gain = noise(rows, columns, placement).to(device), gain if network.takes_gain else None
        if own_gain is None or (not torch.compiler.is_compiling() and gain == 1):
            drawing, own_gain = network(photo, encoding, grain), None
        else:
            photo = photo * gain
            drawing = network(photo.clamp(max=1), encoding, grain)
            drawing.planes[:, :3] += (photo - 1).relu()  # Lamps and stars, which the gain has clipped.
        own = materials._replace(stroke_texture=texture)
        layers = Renderer.layers(drawing, photo, grain, own, own_gain, (height, width), settings, placement)
        covered += share
        whole = whole.mixed(layers, partial(torch.lerp, weight=share / covered), share / covered) if whole else layers
    assert whole is not None
    return whole


def _mirrored(pixels: Tensor, axis: int, length: int) -> Tensor:
    """Padded to this length. A repeated border would be a smooth band, and a network would draw a line along it."""
    own = pixels.shape[axis]
    added = (2 * own - 1 - torch.arange(own, length)).clamp(min=0)
    return torch.cat([pixels, pixels.index_select(axis, added)], axis)
