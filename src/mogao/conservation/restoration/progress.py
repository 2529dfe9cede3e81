"""One bar for work in several stages."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from mogao.storage import Progress

Item = TypeVar("Item")


def part(progress: Progress | None, start: float, end: float) -> Progress:
    """For a stage that takes the whole from the share `start` to the share `end`."""
    return lambda share: progress(start + (end - start) * share) if progress else None


def counted(items: Sequence[Item], progress: Progress | None) -> Iterator[Item]:
    for done, item in enumerate(items, 1):
        yield item
        if progress:
            progress(done / len(items))
