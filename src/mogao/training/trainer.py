"""One step of training, and all the state that steps change."""

import copy
import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from mogao.errors import MogaoError
from mogao.models.weights import build, load_weights
from mogao.training.distributed import DistributedContext
from mogao.training.objectives.base import Batch, Losses
from mogao.training.objectives.registry import OBJECTIVES
from mogao.training.optimizers import build_optimizers, optimizer_state, restore_optimizer
from mogao.training.recipe import Recipe


class NotFinite(MogaoError):
    """Raised on every process at once, before the weights that it concerns are changed."""


class _LossModule(nn.Module):
    """DistributedDataParallel watches one `forward`, and an objective calls a network's methods as it likes."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, losses: Callable[[], Losses]) -> Losses:
        return losses()


class Trainer:
    def __init__(self, recipe: Recipe, context: DistributedContext, networks: Path | None = None) -> None:
        self.recipe, self.context, self.dtype = recipe, context, context.dtype(recipe.precision)
        torch.manual_seed(recipe.seed)
        self.network = build(recipe.network).to(context.device)
        self._check_sizes()
        self.objective = OBJECTIVES[recipe.objective.name](recipe.objective, networks).to(context.device)
        self.average = copy.deepcopy(self.network).requires_grad_(False) if recipe.optimizer.ema else self.network
        """The weights to paint with."""
        self._scheduled = build_optimizers(self.network, recipe.optimizer, context.dtype("auto"))
        self._optimizers = dict(self._scheduled)
        self._modules: dict[str, nn.Module] = {"network": self.network}
        if (critic := self.objective.critic) is not None:
            self._modules["critic"] = critic
            self._optimizers["critic_optimizer"] = self.objective.critic_optimizer(critic)
        self._wrapped = {name: self._synchronized(module) for name, module in self._modules.items()}
        if recipe.optimizer.ema:
            self._modules["average"] = self.average
        self._critic_parameters = [p for p in critic.parameters() if p.requires_grad] if critic is not None else []

    def start_from(self, weights: Path) -> None:
        start = load_weights(weights)
        state = start.state_dict()
        try:
            self.network.load_state_dict(state)
        except RuntimeError:
            ours, theirs = (network.config.model_dump(mode="json") for network in (self.network, start))
            key = next(key for key in ("architecture", *ours) if ours[key] != theirs.get(key))
            cause = f"it has network.{key}={json.dumps(theirs[key])}"
            raise MogaoError(f"cannot start from {weights}: its network is not the recipe's; {cause}") from None
        self.average.load_state_dict(state)
        self.objective.initial = copy.deepcopy(self.network).requires_grad_(False)

    def step(self, batch: Batch, step: int, rate: float) -> dict[str, float]:
        """Update the network and then the critic. Returns the losses, as means over all processes."""
        critics = []

        def network_losses() -> Losses:
            outcome = self.objective.losses(self.network, batch, step, self.generator(step))
            critics.append(outcome.critic)
            return outcome.losses

        for parameter in self._critic_parameters:
            parameter.requires_grad_(False)
        report = self._backward("network", network_losses, self.recipe.optimizer.clip)
        for optimizer in self._scheduled.values():
            for group in optimizer.param_groups:
                group["lr"] = rate
            optimizer.step()
        if decay := self.recipe.optimizer.ema:
            weight = 1 - min(decay, (1 + step) / (10 + step))  # a young average soon forgets the first weights
            with torch.no_grad():
                torch._foreach_lerp_(list(self.average.parameters()), list(self.network.parameters()), weight)
        if critics[0] is not None:
            for parameter in self._critic_parameters:
                parameter.requires_grad_(True)
            report |= self._backward("critic", critics[0], 0)
            self._optimizers["critic_optimizer"].step()
        return report

    @torch.no_grad()
    def validate(self, batch: Batch, step: int) -> dict[str, float]:
        """The losses of the weights to paint with. Changes nothing."""
        with self.autocast(), self._critic_in_eval():
            losses = self.objective.losses(self.average, batch, step, self.generator(0)).losses
        return {name: float(loss) for name, loss in losses.items()}

    @torch.no_grad()
    def preview(self, batch: Batch) -> list[Tensor]:
        with self._critic_in_eval():
            return self.objective.preview(self.average, batch)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.context.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def generator(self, step: int) -> torch.Generator:
        """Randomness is a function of the seed, the process and the step, so a checkpoint needs to hold none."""
        own, default = np.random.SeedSequence((self.recipe.seed, self.context.rank, step)).generate_state(2).tolist()
        torch.default_generator.manual_seed(default)
        if self.context.device.type != "cpu":
            torch.manual_seed(default)
        return torch.Generator().manual_seed(own)

    def state(self) -> dict[str, Tensor]:
        parts = {name: module.state_dict() for name, module in self._modules.items()}
        parts |= {name: optimizer_state(optimizer) for name, optimizer in self._optimizers.items()}
        return {f"{part}/{name}": tensor for part, tensors in parts.items() for name, tensor in tensors.items()}

    def check_finite(self) -> None:
        """A finite gradient can still overflow an update, and that must not replace a good checkpoint."""
        if not all(tensor.isfinite().all() for tensor in self.state().values()):
            raise NotFinite("the weights or the optimiser's state are not finite")

    def restore(self, state: dict[str, Tensor]) -> None:
        def part(name: str) -> dict[str, Tensor]:
            return {key.partition("/")[2]: tensor for key, tensor in state.items() if key.startswith(f"{name}/")}

        for name, module in self._modules.items():
            module.load_state_dict(part(name))
        for name, optimizer in self._optimizers.items():
            restore_optimizer(optimizer, part(name))

    def _backward(self, part: str, take: Callable[[], Losses], clip: float) -> dict[str, float]:
        parameters = list(self._modules[part].parameters())
        for parameter in parameters:
            parameter.grad = None
        with self.autocast():
            losses = self._wrapped[part](take)
        values = torch.stack([loss.float() for loss in losses.values()])
        values.sum().backward()
        norm = nn.utils.get_total_norm([p.grad for p in parameters if p.grad is not None])
        names = [*losses, "gradient" if part == "network" else "critic_gradient"]
        report = dict(zip(names, self.context.mean(torch.cat([values.detach(), norm[None]])).tolist(), strict=True))
        for name, value in report.items():
            if not math.isfinite(value):
                raise NotFinite(f"the {name}{' loss' * (name in losses)} is {value}")
        if 0 < clip < norm:
            nn.utils.clip_grads_with_norm_(parameters, clip, norm)
        return report

    @contextmanager
    def _critic_in_eval(self) -> Iterator[None]:
        """In training mode even a forward pass changes a critic: spectral normalisation takes a power step."""
        critic = self._modules.get("critic", nn.Identity())
        critic.eval()
        try:
            yield
        finally:
            critic.train()

    def _synchronized(self, module: nn.Module) -> nn.Module:
        if self.context.processes == 1:
            return _LossModule(module)
        return DistributedDataParallel(_LossModule(module), find_unused_parameters=True)

    def _check_sizes(self) -> None:
        stride, processes = self.network.stride, self.context.processes
        for name, sampling in {"content": self.recipe.content, "style": self.recipe.style}.items():
            if sampling.crop % stride:
                raise MogaoError(f"{name}.crop ({sampling.crop}) must be a multiple of the network's stride, {stride}")
            if sampling.batch % processes:
                raise MogaoError(f"{name}.batch ({sampling.batch}) cannot be shared among {processes} processes")
