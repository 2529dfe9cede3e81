"""Channel-reweighted spatial attention (StyMam, Eq 2-4)."""

from torch import Tensor, nn

from mogao.layers.basic import from_tokens, pointwise, to_tokens


class ChannelReweightedAttention(nn.Module):
    """CRSA, in time and memory linear in the pixels. The sum is divided by their number, so size does not matter."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.project = pointwise(dim, dim)

    def forward(self, features: Tensor) -> Tensor:
        """[batch, dim, H, W] -> the same shape."""
        tokens, projected = to_tokens(features), to_tokens(self.project(features))
        reweighted = projected * tokens.mean(1, keepdim=True)  # Eq 2
        # Without a softmax, Eq 3-4 reassociate: the pixels × pixels map is never built.
        return from_tokens(projected @ (reweighted.mT @ tokens / tokens.shape[1]), features)
