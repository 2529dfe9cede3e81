"""Recipes: everything that decides a run's weights, apart from its pictures, as a TOML file."""

import json
import math
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
    ValidationError,
    field_validator,
    model_validator,
)

from mogao.errors import MogaoError
from mogao.models.dh_mamba import DhMambaConfig
from mogao.models.migration import migrate_config
from mogao.models.network import Config
from mogao.models.weights import CONFIGS
from mogao.training.objectives.base import ObjectiveSettings, Section
from mogao.training.objectives.registry import OBJECTIVES

RECIPES = Path(__file__).parent / "recipes"
NETWORKS = RECIPES / "networks"
"""Configurations that a recipe can name as its `network.base`."""
_RENAMED = {"wisps": "fine_lines", "manners": "style_params"}
"""Objectives' keys as 0.3.0 wrote them, in recipes, overrides and runs. `models.migration` has the networks'."""

BelowOne = Annotated[float, Field(ge=0, lt=1)]
Side = Annotated[int, Field(ge=16, le=4096)]
Choice = TypeVar("Choice")


class Sampling(Section):
    """Pictures are resized so that the shorter side is one of `sides`, then cropped. `batch` is over all processes."""

    batch: PositiveInt = 8
    crop: Side = 256
    sides: tuple[Side, ...] = Field(default=(256,), min_length=1)
    flip: bool = True
    order: Literal["shuffled", "sequential"] = "shuffled"
    held_out: BelowOne = 0

    @model_validator(mode="after")
    def _crop_fits(self) -> Self:
        if self.crop > min(self.sides):
            raise ValueError(f"a crop of {self.crop} does not fit in a side of {min(self.sides)}")
        return self


class Optimization(Section):
    """`clip` limits the gradient's norm, and `ema` is the decay of the weights' average. 0 turns either off."""

    name: Literal["adamw", "muon"] = "adamw"
    lr: PositiveFloat = 1e-4
    betas: tuple[BelowOne, BelowOne] = (0.9, 0.999)
    momentum: BelowOne = 0.9
    weight_decay: NonNegativeFloat = 0
    clip: NonNegativeFloat = 0
    ema: BelowOne = 0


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

    @field_validator("network", mode="before")
    @classmethod
    def _of_its_architecture(cls, table: Any) -> Config:
        return _chosen(CONFIGS, table, "architecture", "dh-mamba").model_validate(table)

    @field_validator("objective", mode="before")
    @classmethod
    def _of_its_name(cls, table: Any) -> ObjectiveSettings:
        return _chosen(OBJECTIVES, table, "name").Settings.model_validate(table)

    @model_validator(mode="after")
    def _styles_pair_up(self) -> Self:
        if self.content.batch % self.style.batch:
            raise ValueError(f"style.batch ({self.style.batch}) must divide content.batch ({self.content.batch})")
        return self


def built_in(folder: Path = RECIPES) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.toml"))


def load_recipe(name: str | Path, overrides: Sequence[str] = (), steps: int | None = None) -> Recipe:
    """A built-in recipe, a TOML file or a run's `run.json`, changed by overrides such as `optimizer.lr=1e-3`."""
    path = RECIPES / f"{name}.toml" if name in built_in() else Path(name)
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
    # Old keys are renamed before the overrides too, so that an override with either name wins.
    if isinstance(network := tables.get("network"), dict):
        tables["network"] = migrate_config((_base_network(network.pop("base")) if "base" in network else {}) | network)
    if isinstance(objective := tables.get("objective"), dict):
        tables["objective"] = {_RENAMED.get(key, key): value for key, value in objective.items()}
    for override in overrides:
        _override(tables, override)
    try:
        return Recipe.model_validate(tables)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing, and the misspelling says more.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key, reason = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise MogaoError(f"in the recipe{f', {key}' if key else ''}: {reason[0].lower()}{reason[1:]}") from None


def _base_network(name: object) -> dict[str, Any]:
    if name not in built_in(NETWORKS):
        raise MogaoError(f"in the recipe, network.base must be one of {', '.join(built_in(NETWORKS))}")
    return tomllib.loads((NETWORKS / f"{name}.toml").read_text("utf-8"))


def _chosen(choices: dict[str, Choice], table: Any, key: str, default: str = "") -> Choice:
    if not isinstance(table, dict) or (name := str(table.get(key, default))) not in choices:
        raise ValueError(f"this must be a table whose {key} is one of {', '.join(choices)}")
    return choices[name]


def _override(tables: dict[str, Any], override: str) -> None:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not (key and equals):
        raise MogaoError(f"--set takes KEY=VALUE, such as optimizer.lr=1e-3, not {override}")
    *parents, last = (_RENAMED.get(part, part) for part in key.split("."))
    for parent in parents:
        tables = tables.setdefault(parent, {})
        if not isinstance(tables, dict):
            raise MogaoError(f"cannot set {key}: {parent} is not a table")
    try:
        tables[last] = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        tables[last] = text  # a shell has taken the quotes off
