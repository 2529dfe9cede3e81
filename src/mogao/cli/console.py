"""Messages and progress, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from unicodedata import category


def print_message(message: str) -> None:
    """Print one line. Line breaks and control characters in a file's name are shown, and not obeyed."""
    line = "".join(
        letter if letter.isprintable() or category(letter) == "Zs" else ascii(letter)[1:-1]
        for letter in message.strip()
    )
    print(f"mogao: {line}", file=sys.stderr)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Show a bar with the time left, on a terminal only. Yields a function that takes the share done, from 0 to 1."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = [TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()]
    with Progress(
        *columns,
        "left",
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(label, total=1)
        yield lambda share: bar.update(task, completed=share)
