"""On a GPU: run the tests that need one, then time the scan, and the paper's network against its Table 2.

python benchmarks/gpu.py [--device cuda|mps] [--no-tests]
"""

import subprocess
import sys
from functools import partial
from pathlib import Path

import torch
import typer
from scan import OURS, compare, milliseconds

from mogao import MogaoError
from mogao.kernels.devices import find_device
from mogao.models.dh_mamba import DhMamba, DhMambaConfig

TABLE_2 = {256: 37.21, 512: 144.89, 1024: 599.23, 2048: 3042.88}  # milliseconds


def main(device: str = "cuda", tests: bool = True, largest: int = 2048, repeats: int = 10) -> None:
    try:
        where = find_device(device)
    except MogaoError as error:
        sys.exit(str(error))
    command = [sys.executable, "-m", "pytest", "-q", "-m", "gpu"]
    if tests and subprocess.run(command, cwd=Path(__file__).parent.parent).returncode:
        sys.exit("the GPU tests failed, so nothing was timed")
    print(torch.cuda.get_device_name(where) if where.type == "cuda" else where)
    for shape in (8, 1024, 192, 16), (1, 16384, 192, 16):
        compare(OURS, shape, where, repeats)

    network = DhMamba(DhMambaConfig()).to(where).eval()

    @torch.inference_mode()
    def paint(picture: torch.Tensor, dtype: torch.dtype) -> None:
        with torch.autocast(where.type, dtype, enabled=dtype != torch.float32):
            network(picture, network.encode(picture))

    print("\nThe paper's network, with a style of the same size encoded each time\n")
    print("| Side | Table 2, ms | float32, ms | Speed-up | bfloat16, ms | Speed-up |\n" + "|---" * 6 + "|")
    for side in (side for side in TABLE_2 if side <= largest):
        picture = torch.rand(1, 3, side, side, device=where)
        times = (
            milliseconds(partial(paint, picture, kind), where, repeats) for kind in (torch.float32, torch.bfloat16)
        )
        print(f"| {side} | {TABLE_2[side]} |", *(f"{ms:.1f} | {TABLE_2[side] / ms:.1f} |" for ms in times))


if __name__ == "__main__":
    typer.run(main)
