"""The rows of the tables, each as changes to a recipe."""

from typing import NamedTuple


class Row(NamedTuple):
    changes: tuple[str, ...]
    paper: dict[str, float]
    """Where the row stands in the paper, and its ArtFID there."""
    objective: str = "dh-mamba"


_DYNAMICS, _HSV, _CROSS = (f"network.{name}=false" for name in ("style_dynamics", "hsv_modulator", "cross_mamba"))

ROWS = {
    "full": Row((), {"3 Full, 4 A": 163.15}),
    "baseline": Row((_DYNAMICS, _HSV, _CROSS), {"3 Baseline": 195.38}),
    "dt-only": Row((_HSV, _CROSS), {"3 A": 191.07}),
    "hsv-only": Row((_DYNAMICS, _CROSS), {"3 B": 204.10}),
    "no-cross-mamba": Row((_CROSS,), {"3 dt + HSV": 186.15, "4 B": 172.76}),
    "one-direction": Row(("network.bidirectional=false",), {"4 C": 167.96}),
    "no-backward-prefix": Row(("network.backward_prefix=false",), {"4 D": 171.61}),
    "no-dynamic-dt": Row((_DYNAMICS,), {"4 E": 164.89}),
    "no-orthogonal-loss": Row(("objective.ortho=0",), {"4 F": 184.29}),
    "no-modal-embedding": Row(("network.modal_embedding=false",), {"4 G": 184.78}),
    # StyMam's §3.3, which shows pictures and no scores.
    "stymam": Row((), {}, "stymam"),
    "no-strips": Row(("network.strip=0",), {}, "stymam"),
    "no-crsa": Row(("network.crsa=false",), {}, "stymam"),
    "vgg-encoder": Row(("network.encoder='vgg'",), {}, "stymam"),
}
