"""The library's warnings, each brought to the page whose request raised it."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_notes: ContextVar[list[str]] = ContextVar("notes")


@contextmanager
def routed() -> Iterator[None]:
    """Enter this once, around all requests: `warnings.catch_warnings` is not safe to use in each thread."""
    with warnings.catch_warnings(action="always", category=UserWarning):
        elsewhere = warnings.showwarning

        def show(message: Warning | str, *where: Any, **more: Any) -> None:
            if type(message) is UserWarning and (notes := _notes.get(None)) is not None:
                notes.append(str(message))
            else:
                elsewhere(message, *where, **more)

        warnings.showwarning = show
        yield


@contextmanager
def collected() -> Iterator[list[str]]:
    notes: list[str] = []
    with_notes = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(with_notes)


def cached(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Keep the last few results with their notes, which are as true of each later use as of the first."""

    @lru_cache(maxsize=4)
    def remembered(*arguments: Any, **keywords: Any) -> tuple[Result, list[str]]:
        with collected() as warned:
            return function(*arguments, **keywords), warned

    @wraps(function)
    def repeating(*arguments: Any, **keywords: Any) -> Result:
        result, warned = remembered(*arguments, **keywords)
        _notes.get([]).extend(warned)
        return result

    return repeating
