"""Where painting a 512² picture spends its time, and how near each part comes to what this CPU can do.

python benchmarks/kernels.py

Convolutions are set against the best rate of one large convolution. The other kernels do little arithmetic, so they are
set against copying the arrays that they are given.
"""

import time
from collections import Counter
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
import torch
import torch.nn.functional as F
from paint import photo, seconds

import mogao
from mogao.kernels.devices import fast_dtype

KERNELS = {
    "Selective scan": "mogao.scan.cpu.parallel",
    "Last doubling": "mogao.layers.refine.parallel",
    "Marks": "mogao.render.strokes_fused.parallel",
    "Finish": "mogao.render.finish_fused.parallel",
}
REPEATS = 20


def limits() -> tuple[float, float]:
    """Floating-point operations a second, and bytes read or written a second."""
    dtype, last = fast_dtype(torch.device("cpu")), torch.channels_last
    x, w = (torch.rand(shape).to(dtype, memory_format=last) for shape in ([1, 128, 128, 128], [128, 128, 3, 3]))
    source, target = torch.rand(2, 2**20)
    arithmetic = 2 * w.numel() * 128**2 / seconds(lambda: F.conv2d(x, w, padding=1))
    return arithmetic, 2 * source.nbytes / seconds(lambda: target.copy_(source))


def main() -> None:
    (arithmetic, memory), taken, least = limits(), Counter[str](), Counter[str]()

    def timed(name: str, call: Callable[..., Any], bound: Callable[..., float]) -> Callable[..., Any]:
        def wrapper(*arguments: Any, **options: Any) -> Any:
            start, result = time.perf_counter(), call(*arguments, **options)
            taken[name] += time.perf_counter() - start
            least[name] += bound(result, *arguments)
            return result

        return wrapper

    def copying(_: None, *arguments: Any) -> float:
        return sum(x.nbytes for x in arguments if isinstance(x, np.ndarray)) / memory

    def multiplying(out: torch.Tensor, _: torch.Tensor, weight: torch.Tensor, *rest: Any) -> float:
        return 2 * out.numel() * weight[0].numel() / arithmetic

    stylizer, pixels = mogao.Stylizer(), photo((512, 512))
    style = stylizer.style(photo((256, 256), "china"))
    stylizer(pixels, style)
    for name, target in KERNELS.items():
        mock.patch(target, timed(name, mogao.kernels.threads.parallel, copying)).start()
    mock.patch.object(F, "conv2d", timed("Convolutions", F.conv2d, multiplying)).start()
    start = time.perf_counter()
    for _ in range(REPEATS):
        stylizer(pixels, style)
    total = time.perf_counter() - start
    print(f"This CPU: {arithmetic / 1e9:.0f} GFLOP/s, and {memory / 1e9:.0f} GB/s.\n")
    print("| Part | ms | Share of the time | Share of the limit |\n|---|---|---|---|")
    for name, spent in [*taken.most_common(), ("All else", total - taken.total())]:
        near = f"{least[name] / spent:.0%}" if name in least else ""
        print(f"| {name} | {1000 * spent / REPEATS:.1f} | {spent / total:.0%} | {near} |")


if __name__ == "__main__":
    main()
