"""CrossMamba: the style's tokens as a prefix to the content's (Dh-Mamba, Eq 3-5)."""

from typing import Literal

import torch
from torch import Tensor, nn

from mogao.layers.ss2d import SS2D

Memory = Literal["prefix", "persistent"]


class CrossMamba(nn.Module):
    """The prefix's whole effect on the content is the state that it leaves, so a style is scanned only once.

    With `memory="prefix"` the content's scan starts from that state, which is exactly the paper's concatenation. The
    state then decays, and reaches only the first rows of a large picture. With `"persistent"` every token reads it.
    """

    def __init__(self, mixer: SS2D, memory: Memory, backward_prefix: bool = True, modal_embedding: bool = True) -> None:
        super().__init__()
        self.mixer, self.memory, self.backward_prefix = mixer, memory, backward_prefix
        dim = mixer.out.out_channels
        self.modal = nn.Parameter(0.02 * torch.randn(2, dim, 1, 1)) if modal_embedding else None
        self.alpha = nn.Parameter(torch.tensor(0.1))

    def add_modality(self, features: Tensor, kind: int) -> Tensor:
        return features if self.modal is None else features + self.modal[kind]  # Eq 3

    def encode_prefix(self, style: Tensor, dynamics: Tensor) -> Tensor:
        """Eq 4's style phase: [batch, dim, H, W] -> the last states, [batch, directions, inner, state]."""
        selection = self.mixer.selection(self.add_modality(style, 0), dynamics)
        forward, *backward = (last for _, last in self.mixer.scans(selection, [None] * self.mixer.directions))
        return torch.stack([forward, *(last * self.backward_prefix for last in backward)], 1)

    def forward(self, content: Tensor, states: Tensor, dynamics: Tensor) -> Tensor:
        """Eq 4's content phase, and Eq 5: [batch, dim, H, W] -> the same shape."""
        selection = self.mixer.selection(self.add_modality(content, 1), dynamics)
        if self.memory == "prefix":
            scanned = [y for y, _ in self.mixer.scans(selection, states.unbind(1))]
        else:
            scanned = [y for y, _ in self.mixer.scans(selection, [None] * self.mixer.directions)]
            scanned.append(torch.cat(list(selection.C), 2) @ states.mT.flatten(1, 2))
        return torch.addcmul(content, self.alpha, self.mixer.output(selection, scanned, dynamics))
