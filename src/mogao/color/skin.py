"""How much a colour is like part of a person, from 0 to 1. Each takes opponent colours, and gives [1, count]."""

from torch import Tensor

from mogao.color.opponent import IMPORTANCE, TO_RGB


def like_skin(colors: Tensor) -> Tensor:
    """Skin of any tone, in white light."""
    blue, red = (colors[1:] / (colors[:1] + 0.15)).unbind(0)
    warm, not_purple, not_scarlet = 18 * (red + 0.15 * blue) - 0.3, 1.5 - 30 * blue, 4 - 8.5 * red
    return (warm.clamp(0, 1) * not_purple.clamp(0, 1) * not_scarlet.clamp(0, 1))[None]


def reddish(colors: Tensor) -> Tensor:
    """Skin in shadow or in coloured light too. Unlike dry grass, it is clearly redder than it is green."""
    red, green, blue = (TO_RGB @ colors).split(1)
    return ((red - green) / (0.3 * (red - blue).abs() + 0.03)).clamp(0, 1)


def like_hair(colors: Tensor) -> Tensor:
    """Dark, and with too little chroma to be leaves or a night sky."""
    chroma = (colors[1:] * IMPORTANCE[1:]).square().sum(0, keepdim=True).sqrt()
    return (3 - 10 * colors[:1]).clamp(0, 1) * (1.6 - 25 * chroma).clamp(0, 1)
