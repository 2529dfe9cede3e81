"""How a Dh-Mamba that `restores` is called, in training and in use. Pictures are [batch, 3, H, W] from 0 to 1."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mogao.models.network import Drawing, Encoding, Network

PROMPT = 64
"""The side of a patch of intact paint that is CrossMamba's prompt."""
RIM = 6
"""How many pixels deep into a loss the network fills."""
_LOGITS = 8
"""A drawing's ink times this is the logit of damage."""


def push_pull(values: Tensor, known: Tensor) -> Tensor:
    """The known values, spread smoothly over the rest (Gortler et al., 1996). `known` is [batch, 1, H, W], 0 to 1."""
    if max(values.shape[2:]) == 1:
        return values * (known > 0)
    weight = F.avg_pool2d(known, 2, ceil_mode=True, divisor_override=1)
    mean = F.avg_pool2d(values * known, 2, ceil_mode=True, divisor_override=1) / weight.clamp(min=1e-6)
    coarse = F.interpolate(push_pull(mean, weight.clamp(max=1)), scale_factor=2, mode="bilinear")
    return coarse[..., : values.shape[2], : values.shape[3]].lerp(values, known)


def inpaint(network: Network, rgb: Tensor, lost: Tensor, prompt: Encoding) -> Tensor:
    """`rgb` filled where `lost` is 1. The network corrects a smooth first guess, and never sees what was there."""
    return rgb.lerp(_drawn(network, push_pull(rgb, 1 - lost), 2 * lost, prompt).color, lost)


def damage_logits(network: Network, rgb: Tensor, prompt: Encoding) -> Tensor:
    return _LOGITS * _drawn(network, rgb, torch.zeros_like(rgb[:, :1]), prompt).ink


def _drawn(network: Network, rgb: Tensor, lost: Tensor, prompt: Encoding) -> Drawing:
    height, width = rgb.shape[2:]
    if any(padding := (0, -width % network.stride, 0, -height % network.stride)):
        rgb, lost = (F.pad(x, padding, "replicate") for x in (rgb, lost))
    prompt = {key: x.expand(len(rgb), *x.shape[1:]) for key, x in prompt.items()}
    planes = network(rgb.contiguous(memory_format=torch.channels_last), prompt, lost).planes
    return Drawing(planes[..., :height, :width])
