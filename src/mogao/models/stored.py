"""The container of every stored file: safetensors, with a kind, a format version, JSON and a checksum in its header."""

import hashlib
import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from mogao.errors import MogaoError
from mogao.storage import atomic

_LONGEST_HEADER = 100_000_000  # Bytes, as in safetensors itself.


def save_tensors(path: Path, kind: str, version: int, tensors: dict[str, Tensor], header: dict[str, Any]) -> None:
    """Whole or not at all."""
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    header = {"kind": kind, "format": version, **header}
    metadata = {"mogao": json.dumps({**header, "checksum": _checksum(tensors, header)})}
    with atomic(path) as temporary:
        temporary.write_bytes(save(tensors, metadata))


def load_tensors(path: Path, kind: str, newest: int) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and header of a file of this `kind`, in a format up to `newest`."""
    if not path.is_file():
        raise MogaoError(f"{path}: no such {kind} file")
    try:
        with path.open("rb") as file:  # `safe_open` cannot open a file whose name is not UTF-8.
            length = int.from_bytes(file.read(8), "little")
            if not 0 < length <= min(path.stat().st_size - 8, _LONGEST_HEADER):
                raise SafetensorError
            header = json.loads(json.loads(file.read(length))["__metadata__"]["mogao"])
        found, version = header["kind"], int(header["format"])
        if found != kind:
            raise MogaoError(f"{path}: this is a {found} file, not a {kind} file")
        if version > newest:
            raise MogaoError(f"{path}: this {kind} file is from a newer Mogao (format {version}); please upgrade")
        tensors = dict(sorted(load(path.read_bytes()).items()))
    except SafetensorError:
        raise MogaoError(f"{path}: cut off, or not a {kind} file") from None
    except (KeyError, TypeError, UnicodeError, json.JSONDecodeError):
        raise MogaoError(f"{path}: not a Mogao {kind} file") from None
    if header.pop("checksum", None) != _checksum(tensors, header):
        raise MogaoError(f"{path}: the {kind} file is damaged: its checksum does not match; restore it from a copy")
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise MogaoError(f"{path}: the {kind} file is damaged: it holds numbers that are not finite")
    return tensors, header


def _checksum(tensors: dict[str, Tensor], header: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(header).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name}{list(tensor.shape)}".encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
