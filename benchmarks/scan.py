"""The scan's back ends against a peer's, and their errors against float64.

python benchmarks/scan.py [--peer FILE] [--device cpu]

A peer's file defines `scan(u, delta, A, B, C)`, which returns y. Shapes are those of `mogao.selective_scan`.
`selective_scan_fn` is given the same numbers in mamba_ssm's layout, and a D.
"""

import runpy
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import torch
import typer

from mogao import selective_scan
from mogao.kernels.devices import find_device
from mogao.scan import portable, reference, selective_scan_fn
from mogao.training.distributed import keep_freed_memory


def milliseconds(
    work: Callable[[], object], device: torch.device, repeats: int, clock: Callable = time.perf_counter
) -> float:
    """The median, after one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = clock()
        work()
        torch.get_device_module(device).synchronize()
        times.append(clock() - start)
    return 1000 * median(times[1:])


def problem(batch: int, length: int, dim: int, size: int, device: torch.device) -> list[torch.Tensor]:
    """u, delta, A, B and C, with the steps and rates that Mamba starts from."""
    torch.manual_seed(0)
    delta = 10 ** torch.empty(batch, length, dim).uniform_(-3, -1)
    A = -torch.arange(1.0, size + 1).repeat(dim, 1)
    inputs = torch.randn(batch, length, dim), delta, A, *torch.randn(2, batch, length, size)
    return [x.to(device).requires_grad_() for x in inputs]


def in_mambas_layout(inputs: list[torch.Tensor]) -> list[torch.Tensor]:
    D = inputs[2].new_ones(len(inputs[2]))
    return [(x.mT.contiguous() if x.ndim == 3 else x).detach().requires_grad_() for x in (*inputs, D)]


def plain(scan: Callable) -> Callable:
    """A back end, from no state and in the natural order."""
    return lambda u, *xs: scan(u, *xs, u.new_zeros(len(u), *xs[1].shape), torch.arange(u.shape[1], device=u.device))[0]


def both_ways(scan: Callable, inputs: list[torch.Tensor]) -> list[torch.Tensor]:
    y = scan(*inputs)
    return [y.detach(), *torch.autograd.grad(y, inputs, inputs[0].detach())]


def compare(
    scans: dict[str, Callable],
    shape: tuple[int, ...],
    device: torch.device,
    repeats: int,
    clock: Callable = time.perf_counter,
) -> None:
    inputs, base = problem(*shape, device), None
    print(f"\n{' × '.join(map(str, shape[:3]))}, state {shape[3]}\n")
    print("| | Forward, ms | With backward, ms | Speed-up, forward | Speed-up, both |\n|---|---|---|---|---|")
    for name, scan in scans.items():
        given = in_mambas_layout(inputs) if scan is selective_scan_fn else inputs
        forward = milliseconds(partial(scan, *(x.detach() for x in given)), device, repeats, clock)
        both = milliseconds(partial(both_ways, scan, given), device, repeats, clock)
        base = base or (forward, both)
        print(f"| {name} | {forward:.2f} | {both:.2f} | {base[0] / forward:.1f} | {base[1] / both:.1f} |")


OURS = {"portable": plain(portable.scan), "selective_scan": lambda *inputs: selective_scan(*inputs)[0]}


def main(
    peer: Path | None = None,
    device: str = "cpu",
    shape: tuple[int, int, int, int] = (8, 1024, 192, 16),
    repeats: int = 5,
    cpu_time: bool = typer.Option(False, help="Count CPU time, which other work on the machine disturbs less."),
    keep_memory: bool = typer.Option(True, help="Tune the allocator as training does. It helps the slower scans most."),
) -> None:
    if keep_memory:
        keep_freed_memory()
    where = find_device(device)
    print(f"{where}, {torch.get_num_threads()} threads")
    clock = time.process_time if cpu_time else time.perf_counter
    peers = {peer.stem: runpy.run_path(str(peer))["scan"]} if peer else {}
    compare(peers | OURS | {"selective_scan_fn": selective_scan_fn}, shape, where, repeats, clock)

    inputs = problem(2, 1001, 37, 13, where)
    exact = both_ways(plain(reference.scan), [x.cpu().double() for x in inputs])
    print("\n| Relative error, 2 × 1001 × 37, state 13 | y | du | ddelta | dA | dB | dC |\n" + "|---" * 7 + "|")
    for name, scan in OURS.items():
        errors = (
            (a.cpu() - b).abs().max() / b.abs().max() for a, b in zip(both_ways(scan, inputs), exact, strict=True)
        )
        print(f"| {name} | {' | '.join(f'{error:.0e}' for error in errors)} |")


if __name__ == "__main__":
    typer.run(main)
