"""The shipped weights, by name. Importing this loads no heavy library."""

from pathlib import Path

from mogao.errors import MogaoError
from mogao.storage import PathLike

MODELS = {
    "dh-mamba": "Paints in the manner of a picture, and copies its strokes",
    "dh-mamba-contours": "Closes a line round each thing and lays flat pigment, as the mural styles do",
    "stymam": "Paints with a brush, as the painters' styles do",
}
SHIPPED = Path(__file__).parent.parent / "assets" / "dh-mamba.safetensors"
RUN_WEIGHTS = "weights.safetensors"


def weights_path(model: PathLike | None) -> Path:
    """The default weights, a weights file, the one in a training run's folder, or else shipped weights by name."""
    path = SHIPPED if model is None else Path(model)
    if path.exists():
        return path / RUN_WEIGHTS if path.is_dir() else path
    if str(model) not in MODELS:
        raise MogaoError(f"{model}: no such weights file or training run; mogao models lists the shipped weights")
    return SHIPPED.with_stem(str(model))
