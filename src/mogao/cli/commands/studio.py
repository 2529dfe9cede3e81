"""`mogao studio`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from mogao.cli import options


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 3660,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    model: options.Model = None,
    device: options.Device = "cpu",
) -> None:
    """Paint and recolour in the browser."""
    import numpy as np

    from mogao.pipelines.stylizer import Stylizer
    from mogao.studio.secret import load_secret, opened_in_browser
    from mogao.studio.server import listen, studio

    chosen = (*(["--model", str(model.resolve())] if model else []), *(["--device", device] if device != "cpu" else []))
    secret = load_secret(Path(typer.get_app_dir("mogao")))
    with listen(port) as listener, studio(stylizer := Stylizer(model, device), secret, chosen) as server:
        for hue in 0.5, 1:  # Kernels compile now, and not when a slider first moves.
            stylizer(np.zeros((8, 8, 3), np.uint8), strength=0.5, hue=hue, brush=4)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/#secret={secret}"
        print(f"The studio is at {address} (Ctrl-C stops it)", flush=True)
        with opened_in_browser(address) if browser else nullcontext():
            server.run([listener])
