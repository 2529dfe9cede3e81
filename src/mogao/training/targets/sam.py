"""Masks of objects and their parts, from Segment Anything (Kirillov et al., 2023)."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from mogao.evaluation.pretrained import standardized
from mogao.training.targets.masks import LOGIT_LIMIT, LOGIT_STEP, finest_regions, region_means
from mogao.training.targets.pretrained import load_network, resized
from mogao.training.targets.teacher import Arrays, Labeller, Teacher

MaskDecoder = Callable[[Tensor], tuple[Tensor, Tensor]]
_BATCH = 16


@dataclass(frozen=True)
class SegmentAnything(Teacher):
    """The thresholds are low, so that a reader of the labels can choose higher ones."""

    name = "masks"
    repository: str = "facebook/sam-vit-base"
    side: int = 640
    prompts: int = 128
    min_score: float = 0.6
    min_stability: float = 0.75
    max_overlap: float = 0.85

    def load(self, networks: Path | None, device: torch.device) -> Labeller:
        network = load_network("SamModel", self.repository, networks, device)

        def label(photo: np.ndarray) -> Arrays:
            rgb = resized(photo, self.side, 16)
            colors = F.avg_pool2d(rgb, 4)[0].numpy()
            logits, scores, stabilities = self.generate_masks(encode_image(network, rgb), colors)
            steps = logits.clamp(-LOGIT_LIMIT, LOGIT_LIMIT).div(LOGIT_STEP).round().to(torch.int8)
            return {"logits": steps.numpy(), "scores": scores.numpy(), "stabilities": stabilities.numpy()}

        return label

    def generate_masks(self, decode: MaskDecoder, colors: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """Every distinct, confident mask, the best first: logits, predicted IoUs and stabilities.

        `colors` is the photo at the masks' size, [3, h, w]. Each batch of prompts goes where the masks explain least.
        """
        logits, scores, stabilities = torch.empty(0, *colors.shape[1:]), torch.empty(0), torch.empty(0)
        prompted = np.zeros(colors.shape[1:], bool)
        for _ in range(0, self.prompts, _BATCH):
            new, score = decode(_next_prompts((logits > 0).numpy(), colors, prompted))
            stability = (new > 1).sum((1, 2)) / (new > -1).sum((1, 2)).clamp(min=1)
            good = (score >= self.min_score) & (stability >= self.min_stability)
            pairs = (logits, new), (scores, score), (stabilities, stability)
            logits, scores, stabilities = (torch.cat([old, more[good]]) for old, more in pairs)
            kept = suppress_duplicates(logits > 0, scores * stabilities, self.max_overlap)
            logits, scores, stabilities = logits[kept], scores[kept], stabilities[kept]
        return logits, scores, stabilities


def encode_image(network: Any, rgb: Tensor) -> MaskDecoder:
    """Encode a picture whose sides are any multiples of 16. The network's own `forward` takes only 1024 × 1024.

    The result takes [n, 2] points, as shares of the width and height. It gives three masks for each, as logits
    [3n, H / 4, W / 4], and their predicted IoUs.
    """
    encoder, prompter, decoder = network.vision_encoder, network.prompt_encoder, network.mask_decoder
    x = encoder.patch_embed.projection(standardized(rgb).to(network.device, network.dtype))
    grid = x.shape[2:]
    x = x + F.interpolate(encoder.pos_embed.permute(0, 3, 1, 2).float(), grid, mode="bicubic").to(x.dtype)
    x = x.permute(0, 2, 3, 1).contiguous()
    for layer in encoder.layers:
        x = layer(x)
    embedding = encoder.neck(x) + prompter.no_mask_embed.weight[..., None, None]
    embedding = embedding.contiguous(memory_format=torch.channels_last)
    down, across = ((torch.arange(n, device=network.device) + 0.5) / n for n in grid)
    places = network.shared_image_embedding(torch.stack(torch.meshgrid(across, down, indexing="xy"), -1)[None])
    outputs = torch.cat([decoder.iou_token.weight, decoder.mask_tokens.weight])

    def decode(points: Tensor) -> tuple[Tensor, Tensor]:
        points = (points.to(network.device) * prompter.input_image_size - 0.5)[None, :, None]
        prompts = prompter(points, torch.ones_like(points[..., 0], dtype=torch.long), None, None)[0][0]
        tokens = torch.cat([outputs.expand(len(prompts), -1, -1), prompts.to(outputs.dtype)], 1)
        logits, scores = [], []
        for some in tokens.split(2):  # More would not fit in a CPU's cache.
            image = (part.expand(len(some), -1, -1, -1) for part in (embedding, places.permute(0, 3, 1, 2)))
            answers, features = (part[:, 0] for part in decoder.transformer(some[:, None], *image, None)[:2])
            weights = [mlp(answers[:, 1 + i]) for i, mlp in enumerate(decoder.output_hypernetworks_mlps) if i]
            logits.append(_upscaled_masks(decoder, features, torch.stack(weights, 1), grid))
            scores.append(decoder.iou_prediction_head(answers[:, 0])[:, 1:].flatten())
        return torch.cat(logits).float().cpu(), torch.cat(scores).float().cpu()

    return decode


def _upscaled_masks(decoder: Any, features: Tensor, weights: Tensor, grid: torch.Size) -> Tensor:
    """The decoder's two transposed convolutions as matrix products, which leave only the masks to be put in order."""

    def split_in_four(layer: Any, x: Tensor) -> Tensor:
        return (x @ layer.weight.permute(0, 2, 3, 1).flatten(1)).view(len(x), -1, layer.out_channels).add_(layer.bias)

    norm, x = decoder.upscale_layer_norm, split_in_four(decoder.upscale_conv1, features)
    x = F.gelu(F.layer_norm(x, x.shape[2:], norm.weight, norm.bias, norm.eps))
    masks = weights @ F.gelu(split_in_four(decoder.upscale_conv2, x)).mT
    return masks.view(-1, *grid, 2, 2, 2, 2).permute(0, 1, 3, 5, 2, 4, 6).reshape(-1, 4 * grid[0], 4 * grid[1])


def suppress_duplicates(masks: Tensor, scores: Tensor, max_overlap: float) -> list[int]:
    """Non-maximum suppression by IoU."""
    flat = masks.flatten(1).float()
    both = (flat @ flat.T).numpy()
    duplicate = both > max_overlap * (both.diagonal() + both.diagonal()[:, None] - both)
    kept: list[int] = []
    for index in scores.argsort(descending=True, stable=True).tolist():
        if not duplicate[index, kept].any():
            kept.append(index)
    return kept


def _next_prompts(masks: np.ndarray, colors: np.ndarray, prompted: np.ndarray) -> Tensor:
    """Points far from earlier ones, where there is no mask or the colour is unlike its region's. Marks `prompted`."""
    regions = finest_regions(masks)
    unlike = np.linalg.norm(colors - region_means(regions, colors), axis=0)
    inside = ndimage.maximum_filter(regions, 3) == ndimage.minimum_filter(regions, 3)
    need = ndimage.gaussian_filter(inside * (0.1 + 0.15 * (regions == 0) + np.minimum(unlike, 0.4)), 1, mode="constant")
    distance = ndimage.distance_transform_edt(np.pad(~prompted, 1))[1:-1, 1:-1]
    rows, columns = np.ogrid[: need.shape[0], : need.shape[1]]
    points = []
    for _ in range(_BATCH):
        row, column = np.unravel_index((need * distance).argmax(), need.shape)
        distance = np.minimum(distance, np.sqrt((rows - row) ** 2 + (columns - column) ** 2))
        prompted[row, column] = True
        points.append([(column + 0.5) / need.shape[1], (row + 0.5) / need.shape[0]])
    return torch.tensor(points, dtype=torch.float32)
