"""Time everything that users call. It takes about seven minutes, and needs an idle machine.

python benchmarks/speed.py --peer FILE

The peer's file defines `paint(content, style)`, on [1, 3, H, W] tensors from 0 to 1.
"""

import subprocess
import sys
from pathlib import Path

import typer


def main(peer: Path = typer.Option()) -> None:  # noqa: B008
    parts: dict[str, list[str | Path]] = {
        "paint": ["--peer", peer],
        "kernels": [],
        "commands": [],
        "studio": ["--peer", peer],
        "onnx_export": ["--style", "dunhuang", "--style", "vangogh"],
    }
    for name, options in parts.items():
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_stem(name), *options], check=True)


if __name__ == "__main__":
    typer.run(main)
