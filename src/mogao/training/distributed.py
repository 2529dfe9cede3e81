"""Where a run computes: its device, its precision, and its place among the processes that torchrun started."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed as dist
from torch import Tensor

from mogao.errors import MogaoError
from mogao.kernels.devices import fast_dtype, find_device


@dataclass(frozen=True)
class DistributedContext:
    device: torch.device
    rank: int = 0
    processes: int = 1

    def dtype(self, precision: str) -> torch.dtype:
        return fast_dtype(self.device) if precision == "auto" else getattr(torch, precision)

    def mean(self, values: Tensor) -> Tensor:
        if self.processes > 1:
            dist.all_reduce(values)
        return values / self.processes

    def common_step(self, step: int) -> int:
        """The step that every process resumes from."""
        bounds = torch.tensor([step, -step], device=self.device)
        if self.processes > 1:
            dist.all_reduce(bounds, dist.ReduceOp.MAX)
        if bounds.sum():
            raise MogaoError("the processes see different checkpoints; the run's folder must be on shared storage")
        return step


@contextmanager
def distributed_context(name: str) -> Iterator[DistributedContext]:
    device = find_device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if name == "cuda" else name)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield DistributedContext(device)
        return
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield DistributedContext(device, dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()


def keep_freed_memory() -> None:
    """Stop glibc from handing each step's tensors back to the system, only to fault them in again. Process-wide."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**30)
