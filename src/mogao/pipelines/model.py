"""A network and the renderer as one plain module, for research."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mogao.errors import MogaoError
from mogao.media.arrays import as_picture
from mogao.media.tensors import from_tensor
from mogao.models.catalog import weights_path
from mogao.models.network import Network
from mogao.models.weights import load_painter
from mogao.pipelines.drawing import draw_tensor
from mogao.render.renderer import Renderer
from mogao.settings import DEFAULTS
from mogao.storage import PathLike
from mogao.styles.encoded import Style, encode
from mogao.styles.spec import picture_spec


class StyleTransfer(nn.Module):
    """Draws at the content's own size. Gradients reach the content, the style and the weights.

    The pigments and the wall are measured in the style picture, and pass no gradient to it.
    """

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network, self.renderer = network, Renderer()

    def forward(self, content: Tensor, style: Tensor) -> Tensor:
        """Both are [batch, 3, H, W] from 0 to 1, of any sizes. One style may serve the whole batch."""
        if any(x.dim() != 4 or x.shape[1] != 3 or not x.is_floating_point() or not x.numel() for x in (content, style)):
            raise MogaoError("the content and the style must each be floating point, of shape [batch, 3, H, W]")
        if len(style) not in (1, len(content)):
            raise MogaoError(f"a batch of {len(content)} needs one style or {len(content)}, and not {len(style)}")
        styles = [self._encoded(picture) for picture in style.float()] * (len(content) // len(style))
        drawn = (
            draw_tensor(255 * photo.permute(1, 2, 0), own, DEFAULTS, content.device)
            for photo, own in zip(content.float().cpu(), styles, strict=True)
        )
        painted = torch.cat([self.renderer(layers) for layers in drawn])
        return painted[..., : content.shape[2], : content.shape[3]].to(content)

    def _encoded(self, picture: Tensor) -> Style:
        spec = picture_spec(as_picture(from_tensor(picture.detach())))
        assert spec.picture is not None
        seen = F.interpolate(picture[None].cpu(), spec.picture.shape[2:], mode="bicubic", antialias=True).clamp(0, 1)
        return encode(spec._replace(picture=seen), self.network, picture.device, model="")


def load_model(name: PathLike = "dh-mamba") -> StyleTransfer:
    """Shipped weights by name, a weights file or a training run, on the CPU and ready to train."""
    return StyleTransfer(load_painter(weights_path(name)).requires_grad_()).eval()
