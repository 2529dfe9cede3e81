"""A run's folder: the record of which run it holds, its checkpoint and its weights."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mogao.errors import MogaoError
from mogao.models.catalog import RUN_WEIGHTS
from mogao.models.migration import migrate_name
from mogao.models.stored import load_tensors, save_tensors
from mogao.models.weights import save_weights
from mogao.storage import atomic
from mogao.training.recipe import parse_recipe
from mogao.training.trainer import Trainer

FORMAT = 2
MAY_CHANGE = ("recipe.every.", "recipe.objective.loss_network", "machine.")
"""What a resumed run may change. The loss network in use, rather than the one asked for, has a key of its own."""


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.record, self.checkpoint = path, path / "run.json", path / "checkpoint.safetensors"

    @contextmanager
    def claimed(self, record: dict[str, Any]) -> Iterator[None]:
        """Hold the folder for the run that `record` describes. It must be empty, or hold that same run."""
        self.check(record)
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise MogaoError(f"another process is training in {self.path}") from None
        with lock:
            self.check(record)
            with atomic(self.record) as temporary:
                temporary.write_text(json.dumps({"format": FORMAT, **record}, indent=2) + "\n")
            yield

    def check(self, record: dict[str, Any]) -> None:
        if not self.record.exists():
            if self.path.is_file() or any(not path.name.startswith(".") for path in self.path.glob("*")):
                raise MogaoError(f"{self.path} is not empty and holds no training run; choose another folder")
            return
        try:
            stored = json.loads(self.record.read_bytes())
            if stored.pop("format") > FORMAT:
                raise MogaoError(f"{self.path} holds a run from a newer Mogao; please upgrade")
            stored["recipe"] = parse_recipe(stored["recipe"]).model_dump(mode="json")  # with today's keys
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError, AttributeError):
            raise MogaoError(f"{self.record} is not the record of a Mogao run; choose another folder") from None
        old, new = dict(_flat(stored)), dict(_flat(record))
        for key in new:
            if old.get(key) != new[key] and not key.startswith(MAY_CHANGE):
                was, now = (str(value)[:24] for value in (old.get(key), new[key]))
                name = key.removeprefix("recipe.")
                advice = "choose a new folder" + (f", or resume it with {self.record} as the recipe" * (name != key))
                raise MogaoError(f"{self.path} holds another run (its {name} is {was}, not {now}); {advice}")

    def save(self, trainer: Trainer, step: int) -> None:
        """The weights go first, so a finished checkpoint always has its weights beside it."""
        save_weights(trainer.average, self.path / RUN_WEIGHTS)
        save_tensors(self.checkpoint, "checkpoint", FORMAT, trainer.state(), {"step": step})

    def resume(self, trainer: Trainer) -> int:
        """The number of steps already taken."""
        if not self.checkpoint.exists():
            return 0
        state, header = load_tensors(self.checkpoint, "checkpoint", FORMAT)
        try:
            trainer.restore({migrate_name(name): tensor for name, tensor in state.items()})
            return int(header["step"])
        except (RuntimeError, KeyError, IndexError):
            raise MogaoError(f"{self.checkpoint} does not fit this run's network") from None


def _flat(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
