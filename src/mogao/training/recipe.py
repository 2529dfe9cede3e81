"""Recipes: everything that decides a run's weights, apart from its pictures, as a TOML file."""

import difflib
import json
import math
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
    ValidationError,
    model_validator,
)

from mogao.errors import MogaoError
from mogao.models.dh_mamba import DhMambaConfig
from mogao.models.network import Config
from mogao.models.weights import CONFIGS
from mogao.training.objectives.base import ObjectiveSettings, Section
from mogao.training.objectives.registry import OBJECTIVES

BUILT_IN = Path(__file__).parent / "recipes"

Share = Annotated[float, Field(ge=0, lt=1)]
Side = Annotated[int, Field(ge=16, le=4096)]


class Sampling(Section):
    """Pictures are resized so that the shorter side is one of `sides`, then cropped. `batch` is over all processes."""

    batch: PositiveInt = 8
    crop: Side = 256
    sides: tuple[Side, ...] = Field(default=(256,), min_length=1)
    flip: bool = True
    order: Literal["shuffled", "sequential"] = "shuffled"
    held_out: Share = 0

    @model_validator(mode="after")
    def _crop_fits(self) -> Self:
        if self.crop > min(self.sides):
            raise ValueError(f"a crop of {self.crop} does not fit in a side of {min(self.sides)}")
        return self


class Optimization(Section):
    """`clip` limits the gradient's norm, and `ema` is the decay of the weights' average. 0 turns either off."""

    name: Literal["adamw", "muon"] = "adamw"
    lr: PositiveFloat = 1e-4
    betas: tuple[Share, Share] = (0.9, 0.999)
    momentum: Share = 0.9
    weight_decay: NonNegativeFloat = 0
    clip: NonNegativeFloat = 0
    ema: Share = 0


class Schedule(Section):
    """`steps` overrides `epochs`. A linear decay holds the rate until the last `decay_share` of the run."""

    steps: PositiveInt | None = None
    epochs: PositiveInt | None = None
    warmup_steps: NonNegativeInt = 0
    warmup_epochs: NonNegativeFloat = 0
    decay: Literal["cosine", "linear"] = "cosine"
    decay_share: float = Field(default=0.5, gt=0, le=1)
    final_lr: NonNegativeFloat = 0

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if not (self.steps or self.epochs):
            raise ValueError("give steps or epochs")
        if self.warmup_epochs and (self.warmup_steps or not self.epochs):
            raise ValueError("warmup_epochs needs epochs, and no warmup_steps")
        return self

    def length(self, steps_per_epoch: int) -> int:
        return self.steps or (self.epochs or 1) * steps_per_epoch

    def rate(self, peak: float, step: int, steps: int) -> float:
        """The learning rate of `step`, counted from 0. A warm-up in epochs keeps its share of a shortened run."""
        warmup = self.warmup_steps or round(steps * self.warmup_epochs / (self.epochs or 1))
        if step < warmup:
            return peak * (step + 1) / warmup
        if self.decay == "cosine":
            left = (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2
        else:
            left = min(1, (1 - step / steps) / self.decay_share)
        return self.final_lr + (peak - self.final_lr) * left


class Every(Section):
    """Steps between reports. They do not change the weights, so a resumed run may change them."""

    log: PositiveInt = 50
    checkpoint: PositiveInt = 250
    preview: PositiveInt = 1000


class Recipe(Section):
    seed: int = Field(default=0, ge=0, lt=2**32)
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    network: SerializeAsAny[Config] = DhMambaConfig()
    objective: SerializeAsAny[ObjectiveSettings]
    content: Sampling = Sampling()
    style: Sampling = Sampling()
    optimizer: Optimization = Optimization()
    schedule: Schedule
    every: Every = Every()

    @model_validator(mode="after")
    def _styles_pair_up(self) -> Self:
        if self.content.batch % self.style.batch:
            raise ValueError(f"style.batch ({self.style.batch}) must divide content.batch ({self.content.batch})")
        return self


def built_in() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_recipe(name: str | Path, overrides: Sequence[str] = (), steps: int | None = None) -> Recipe:
    """A built-in recipe, a TOML file or a run's `run.json`, changed by overrides such as `optimizer.lr=1e-3`."""
    path = BUILT_IN / f"{name}.toml" if name in built_in() else Path(name)
    if not path.is_file():
        raise MogaoError(f"no recipe or file is called {name}; the built-in recipes are {', '.join(built_in())}")
    try:
        text = path.read_text("utf-8-sig")
        tables = dict(json.loads(text)["recipe"]) if path.suffix == ".json" else tomllib.loads(text)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise MogaoError(f"{path} is not a TOML file in UTF-8: {error}") from None
    except (ValueError, KeyError, TypeError):
        raise MogaoError(f"{path} is not the record of a Mogao run") from None
    return parse_recipe(tables, [*overrides, f"schedule.steps={steps}"] if steps else overrides)


def changed(recipe: Recipe, overrides: Sequence[str]) -> Recipe:
    return parse_recipe(recipe.model_dump(), overrides)


def parse_recipe(tables: dict[str, Any], overrides: Sequence[str] = ()) -> Recipe:
    for override in overrides:
        _override(tables, override)
    objective = tables.get("objective")
    name = objective.get("name") if isinstance(objective, dict) else None
    _check_keys({key: value for key, value in tables.items() if key not in ("objective", "network")}, Recipe)
    if not isinstance(objective, dict) or not isinstance(name, str) or name not in OBJECTIVES:
        raise MogaoError(f"the recipe's objective.name must be one of {', '.join(OBJECTIVES)}")
    _check_keys(objective, OBJECTIVES[name].Settings, "objective.")
    settings = _validated(OBJECTIVES[name].Settings, objective, "objective")
    return _validated(Recipe, tables | {"objective": settings, "network": _network(tables.get("network", {}))})


def _network(table: Any) -> Config:
    kind = CONFIGS.get(str(table.get("architecture", "dh-mamba"))) if isinstance(table, dict) else None
    if kind is None:
        raise MogaoError(f"the recipe's network.architecture must be one of {', '.join(CONFIGS)}")
    _check_keys(table, kind, "network.")
    return _validated(kind, table, "network")


def _override(tables: dict[str, Any], override: str) -> None:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not (key and equals):
        raise MogaoError(f"--set takes KEY=VALUE, such as optimizer.lr=1e-3, not {override}")
    *parents, last = key.split(".")
    for parent in parents:
        tables = tables.setdefault(parent, {})
        if not isinstance(tables, dict):
            raise MogaoError(f"cannot set {key}: {parent} is not a table")
    try:
        tables[last] = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        tables[last] = text  # a shell has taken the quotes off


def _tables(model: type[BaseModel]) -> dict[str, type[BaseModel]]:
    kinds = {name: field.annotation for name, field in model.model_fields.items()}
    return {name: kind for name, kind in kinds.items() if isinstance(kind, type) and issubclass(kind, BaseModel)}


def _keys(model: type[BaseModel], prefix: str) -> Iterable[str]:
    yield from (prefix + name for name in model.model_fields)
    for name, table in _tables(model).items():
        yield from _keys(table, f"{prefix}{name}.")


def _check_keys(table: dict[str, Any], model: type[BaseModel], prefix: str = "") -> None:
    for key, value in table.items():
        if key not in model.model_fields:
            known = [*_keys(model, prefix), *_keys(Recipe, ""), *_keys(DhMambaConfig, "network.")]
            known += _keys(OBJECTIVES["dh-mamba"].Settings, "objective.") if model is Recipe else []
            nearest = max(known, key=lambda name: difflib.SequenceMatcher(None, key, name.rpartition(".")[2]).ratio())
            raise MogaoError(f"a recipe has no key {prefix}{key}; the nearest is {nearest}")
        if isinstance(value, dict) and (inner := _tables(model).get(key)):
            _check_keys(value, inner, f"{prefix}{key}.")


def _validated(model: type[BaseModel], table: dict[str, Any], *parents: str) -> Any:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(part) for part in (*parents, *first["loc"]))
        reason = first["msg"].removeprefix("Value error, ")
        raise MogaoError(f"in the recipe{f', {key}' if key else ''}: {reason[0].lower()}{reason[1:]}") from None
