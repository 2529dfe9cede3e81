"""Devices, by name."""

import torch

from mogao.errors import MogaoError


def find_device(name: torch.device | str) -> torch.device:
    """The device, once it has been seen to work."""
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError):
        raise MogaoError(f"there is no device called {name} here; try cpu, cuda or cuda:1") from None
    return torch.device(name)


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 only where the hardware has it and may use it: emulated, it is many times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        native = native and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def fast_autocast(device: torch.device) -> torch.autocast:
    """Networks run in the type that their device does best."""
    return torch.autocast(device.type, torch.bfloat16, fast_dtype(device) == torch.bfloat16)


def fusable(*tensors: torch.Tensor) -> bool:
    """Whether a Numba kernel may stand in for PyTorch: on a CPU, with no gradient wanted and no graph being traced."""
    return not torch.compiler.is_compiling() and all(x.is_cpu and not x.requires_grad for x in tensors)
