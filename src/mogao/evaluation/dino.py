"""The first layers of DINOv2-small (Oquab et al., 2023), from the weight file that its makers publish."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mogao.evaluation.pretrained import Weights, read_weights, standardized

WIDTH, PATCH = 384, 14
TAPS = (2, 5, 8)
"""The layers whose outputs are used. Later ones say what a picture shows, and not how it was painted."""
_HEADS, _TRAINED_GRID = 6, 37


class Dino(nn.Module):
    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        layers = (f"encoder.layer.{i}." for i in range(TAPS[-1] + 1))
        weights = read_weights("dinov2", folder, ("embeddings.", *layers), _complete)
        self.weights = nn.ParameterDict({key.replace(".", "/"): x for key, x in weights.items()}).requires_grad_(False)

    def forward(self, rgb: Tensor) -> list[Tensor]:
        """[batch, 3, H, W] from 0 to 1, in multiples of PATCH -> [batch, WIDTH, H / PATCH, W / PATCH] at each tap."""
        patches = F.pixel_unshuffle(standardized(rgb), PATCH)
        grid, places = patches.shape[2:], self.weights["embeddings/position_embeddings"]
        trained = places[:, 1:].mT.unflatten(2, (_TRAINED_GRID, _TRAINED_GRID))
        x = self._linear("embeddings/patch_embeddings/projection", patches.flatten(2).mT)
        x = x + F.interpolate(trained, grid, mode="bicubic").flatten(2).mT
        x = torch.cat([(self.weights["embeddings/cls_token"] + places[:, :1]).expand(len(x), -1, -1), x], 1)
        found = []
        for layer in range(TAPS[-1] + 1):
            x = self._block(f"encoder/layer/{layer}", x)
            if layer in TAPS:
                found.append(x[:, 1:].mT.unflatten(2, grid))
        return found

    def _block(self, name: str, x: Tensor) -> Tensor:
        normed = self._norm(f"{name}/norm1", x)
        query, key, value = (
            self._linear(f"{name}/attention/attention/{part}", normed).unflatten(2, (_HEADS, -1)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        mixed = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        x = x + self.weights[f"{name}/layer_scale1/lambda1"] * self._linear(f"{name}/attention/output/dense", mixed)
        hidden = F.gelu(self._linear(f"{name}/mlp/fc1", self._norm(f"{name}/norm2", x)))
        return x + self.weights[f"{name}/layer_scale2/lambda1"] * self._linear(f"{name}/mlp/fc2", hidden)

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return F.linear(x, self.weights[f"{name}/weight"].flatten(1), self.weights[f"{name}/bias"])

    def _norm(self, name: str, x: Tensor) -> Tensor:
        return F.layer_norm(x, [WIDTH], self.weights[f"{name}/weight"], self.weights[f"{name}/bias"], 1e-6)


def _complete(weights: Weights) -> bool:
    """The embeddings have 5 tensors, and each layer has 18."""
    positions = weights.get("embeddings.position_embeddings", torch.empty(0))
    return len(weights) == 5 + 18 * (TAPS[-1] + 1) and positions.shape == (1, 1 + _TRAINED_GRID**2, WIDTH)
