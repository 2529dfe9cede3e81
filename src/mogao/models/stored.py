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
    with path.open("rb") as file:  # safetensors cannot open a file whose name is not UTF-8.
        head = file.read(9)
        if not head.endswith(b"{"):
            raise MogaoError(f"{path}: cut off, or not a {kind} file")
        file.seek(0)
        data = file.read()
    try:
        tensors = dict(sorted(load(data).items()))
        header = json.loads(json.loads(data[8 : 8 + int.from_bytes(head[:8], "little")])["__metadata__"]["mogao"])
        found, version = header["kind"], int(header["format"])
    except SafetensorError:
        raise MogaoError(f"{path}: cut off, or not a {kind} file") from None
    except (KeyError, TypeError, ValueError):
        raise MogaoError(f"{path}: not a Mogao {kind} file") from None
    if found != kind:
        raise MogaoError(f"{path}: this is a {found} file, not a {kind} file")
    if version > newest:
        raise MogaoError(f"{path}: this {kind} file is from a newer Mogao (format {version}); please upgrade")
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
