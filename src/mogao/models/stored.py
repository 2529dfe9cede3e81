"""The container of every stored file: safetensors, with a kind, a format version and JSON in its header."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from mogao.errors import MogaoError
from mogao.storage import atomic


def save_tensors(path: Path, kind: str, version: int, tensors: dict[str, Tensor], header: dict[str, Any]) -> None:
    """Whole or not at all."""
    metadata = {"mogao": json.dumps({"kind": kind, "format": version, **header})}
    with atomic(path) as temporary:
        temporary.write_bytes(save({name: t.detach().cpu().contiguous() for name, t in tensors.items()}, metadata))


def load_tensors(path: Path, kind: str, newest: int) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and header of a file of this `kind`, in a format up to `newest`."""
    if not path.is_file():
        raise MogaoError(f"{path}: no such {kind} file")
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["mogao"])
            found, version = header["kind"], int(header["format"])
            if found != kind:
                raise MogaoError(f"{path}: this is a {found} file, not a {kind} file")
            if version > newest:
                raise MogaoError(f"{path}: this {kind} file is from a newer Mogao (format {version}); please upgrade")
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 - not a dict
    except SafetensorError:
        raise MogaoError(f"{path}: cut off, or not a {kind} file") from None
    except (KeyError, TypeError, json.JSONDecodeError):
        raise MogaoError(f"{path}: not a Mogao {kind} file") from None
    if not all(np.isfinite(t.float().numpy()).all() for t in tensors.values()):
        raise MogaoError(f"{path}: the {kind} file is damaged: it holds numbers that are not finite")
    return tensors, header
