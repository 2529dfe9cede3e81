"""Painting gives the same pixels whatever the calling program has set in PyTorch."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

import torch

_lock = Lock()
_found: list[torch.dtype] = []  # The default type is the whole process's, so the last call to leave puts it back.


@contextmanager
def torch_defaults() -> Iterator[None]:
    """New tensors are float32 and on the CPU, and autocast is off."""
    with ExitStack() as stack:
        for device in filter(torch.is_autocast_enabled, ("cpu", "cuda", "mps")):
            stack.enter_context(torch.autocast(device, enabled=False))
        if torch.get_default_device().type != "cpu":  # This context slows every operation.
            stack.enter_context(torch.device("cpu"))
        with _lock:
            _found.append(torch.get_default_dtype())
            torch.set_default_dtype(torch.float32)
        try:
            yield
        finally:
            with _lock:
                torch.set_default_dtype(_found.pop())
