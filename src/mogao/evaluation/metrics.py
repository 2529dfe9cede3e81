"""The scores, as functions of pixels or features. `metric_networks.py` runs the networks that give the features."""

from collections.abc import Sequence

import torch
from torch import Tensor

from mogao.errors import MogaoError

_ROWS = 256  # of a matrix of all pairs, at a time


def fid(ours: Tensor, real: Tensor) -> float:
    """The Fréchet distance between Gaussians fitted to two sets of features, each [pictures, features]."""
    x, y = _checked(ours), _checked(real)
    shift = (x.mean(0) - y.mean(0)).square().sum()
    # With covariances XᵀX and YᵀY, the trace of their product's root is the nuclear norm of XYᵀ: never complex.
    x, y = (torch.linalg.qr((z - z.mean(0)) / (len(z) - 1) ** 0.5, "r").R for z in (x, y))
    return max(float(shift + x.square().sum() + y.square().sum() - 2 * torch.linalg.svdvals(x @ y.T).sum()), 0.0)


def kid(ours: Tensor, real: Tensor) -> float:
    """The unbiased squared MMD with a cubic kernel, over the whole sets. It is below 0 half the time for like sets."""
    x, y = _checked(ours), _checked(real)

    def kernel(products: Tensor) -> float:
        return float((products / x.shape[1] + 1).pow(3).sum())

    def between(a: Tensor, b: Tensor) -> float:
        return sum(kernel(rows @ b.T) for rows in a.split(_ROWS))

    within = sum((between(z, z) - kernel(z.square().sum(1))) / (len(z) * (len(z) - 1)) for z in (x, y))
    return within - 2 * between(x, y) / (len(x) * len(y))


def artfid(fid: float, lpips: float) -> float:
    return (1 + fid) * (1 + lpips)


def lpips(content: Sequence[Tensor], output: Sequence[Tensor], heads: Sequence[Tensor]) -> Tensor:
    """For each layer, two sets of features [batch, channels, H, W] and its weights [channels] -> [batch]."""

    def unit(features: Tensor) -> Tensor:
        tokens = features.permute(0, 2, 3, 1).float()
        return tokens / (torch.linalg.vector_norm(tokens, dim=3, keepdim=True) + 1e-10)

    layers = zip(content, output, heads, strict=True)
    return torch.stack([unit(a).sub_(unit(b)).square_().mean((1, 2)) @ head for a, b, head in layers]).sum(0)


def cfsd(content: Tensor, output: Tensor) -> Tensor:
    """KL(content ‖ output) between the row-softmaxes of F Fᵀ: [batch, channels, H, W] -> [batch].

    As in StyleID's code, from which published figures come, F is divided by its channels and the rows are summed.
    """
    a, b = (x.flatten(2).mT.float() / x.shape[1] for x in (content, output))
    total = a.new_zeros(len(a))
    for a_rows, b_rows in zip(a.split(_ROWS, 1), b.split(_ROWS, 1), strict=True):
        p, q = (a_rows @ a.mT).log_softmax(2), (b_rows @ b.mT).log_softmax(2)
        total += (p - q).mul_(p.exp()).sum((1, 2))
    return total


def ssim(content: Tensor, output: Tensor) -> Tensor:
    """SSIM with the Gaussian window of Wang et al. (2004): [batch, 3, H, W] from 0 to 1 -> [batch]."""
    window = (torch.arange(-5, 6, dtype=torch.float64).square() / (-2 * 1.5**2)).softmax(0)
    a, b = content.cpu().double(), output.cpu().double()

    def mean(x: Tensor) -> Tensor:
        return (x.unfold(2, len(window), 1) @ window).unfold(3, len(window), 1) @ window

    mean_a, mean_b = mean(a), mean(b)
    product, squares = mean_a * mean_b, mean_a.square() + mean_b.square()
    luminance = (2 * product + 0.01**2) / (squares + 0.01**2)
    structure = (2 * (mean(a * b) - product) + 0.03**2) / (mean(a.square() + b.square()) - squares + 0.03**2)
    return (luminance * structure).mean((1, 2, 3))


def gram(features: Tensor) -> Tensor:
    """G(F) = F Fᵀ / (C H W), in float32 whatever the autocast: [batch, C, H, W] -> [batch, C, C]."""
    flat = features.float().flatten(2)
    with torch.autocast(features.device.type, enabled=False):
        return flat @ flat.mT / flat[0].numel()


def gram_loss(made: Sequence[Tensor], wanted: Sequence[Tensor]) -> Tensor:
    """The squared distance between Gram matrices, summed over the layers and averaged over the batch.

    Where `wanted` has the smaller batch, each of its matrices serves a run of neighbours in `made`.
    """
    differences = (a.unflatten(0, (len(b), -1)) - b[:, None] for a, b in zip(made, wanted, strict=True))
    return torch.stack([difference.square().sum((2, 3)).mean() for difference in differences]).sum()


def _checked(features: Tensor) -> Tensor:
    if len(features) < 2:
        raise MogaoError("FID and KID need at least 2 pictures on each side")
    return features.cpu().double()
