"""The `mogao` command: finds the commands, and turns every expected failure into one line."""

import gc
import io
import logging
import pkgutil
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import requires, version
from types import FrameType
from typing import Annotated, NoReturn

import typer

from mogao.cli import commands
from mogao.cli.console import print_message
from mogao.errors import MogaoError


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command and exit."""
    # PyTorch's import makes many objects that live for good, and searching them for cycles is wasted.
    gc.set_threshold(100_000)
    _show_notices()
    status = run(sys.argv[1:] if arguments is None else arguments)
    gc.freeze()
    sys.exit(status)


def _show_notices() -> None:
    """Print each of the library's log messages once."""
    print_once, logger = cache(print_message), logging.getLogger("mogao")
    logger.setLevel(logging.INFO)
    logger.addFilter(lambda record: bool(print_once(record.getMessage())))


def run(arguments: Sequence[str]) -> int:
    """Run a command and give its exit status: 1 for a failure, 2 for wrong usage, 128 + n after signal n."""
    received: list[int] = [signal.SIGINT]

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(number)
        raise KeyboardInterrupt

    if isinstance(sys.stdout, io.TextIOWrapper):  # A file's name need not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Windows has no SIGHUP, and nohup has it ignored.
    stoppers = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    previous = {each: signal.signal(each, stop) for each in stoppers if signal.getsignal(each) != signal.SIG_IGN}
    try:
        with warnings.catch_warnings():
            print_once = cache(print_message)
            warnings.showwarning = lambda message, *where, **more: print_once(f"warning: {message}")
            command = typer.main.get_command(_app(arguments))
            with command.make_context("mogao", list(arguments) or ["--help"]) as context:
                command.invoke(context)
        return 0
    except typer.Exit as done:
        return done.exit_code
    except (KeyboardInterrupt, typer.Abort):
        with suppress(OSError):  # The terminal may be gone.
            print_message("interrupted")
        return 128 + received[-1]
    except typer.TyperException as error:
        print_message(f"error: {error.format_message()}")
        return error.exit_code
    except BrokenPipeError:
        return 141
    except (MogaoError, OSError, MemoryError, ModuleNotFoundError) as error:
        print_message(f"error: {_explain(error)}")
        return 1
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _explain(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        module = (error.name or "").partition(".")[0]
        pattern = rf"{re.escape(module).replace('_', '[-_]')}(?![\w-]).*extra == .([\w-]+)"
        extras = {found[1] for line in requires("mogao") or [] if (found := re.match(pattern, line))}
        if extras:
            extra = min(extras, key=lambda name: (name in ("all", "dev"), name))
            return f'this needs {module}: run pip install ".[{extra}]" in your checkout of Mogao'
        return f"this needs the Python package {module}, which is not installed"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return "there is not enough memory" if isinstance(error, MemoryError) else str(error)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"mogao {version('mogao')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Paint photographs and video in the manner of the Dunhuang murals."""


def _app(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(_options)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [name for name in arguments[:1] if name in names] or names:  # A command does not wait for the others.
        app.command(name)(import_module(f"{commands.__name__}.{name}").command)
    return app
