"""The finished painting is compared with real ones, and the drawing is held near the one that the run began with."""

from pathlib import Path
from typing import ClassVar, NamedTuple

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor

from mogao.color.filters import luma
from mogao.errors import MogaoError
from mogao.evaluation import dino
from mogao.evaluation.networks import STYLE_TAPS, load_vgg
from mogao.evaluation.pretrained import REPOSITORIES
from mogao.models.network import Drawing, Network
from mogao.render.layers import Materials
from mogao.render.renderer import Renderer
from mogao.render.wall import WALL_SIDE, Similarity, noise
from mogao.training.objectives import regularizers
from mogao.training.objectives.base import Batch, Losses, Objective, ObjectiveSettings, Outcome
from mogao.training.objectives.feature_critic import Critic
from mogao.training.objectives.pairs import Pairs, paired
from mogao.training.objectives.perceptual_losses import (
    content_distance,
    nearest_distance,
    rms_normalized,
    texture_distance,
)

LARGE = 1.75
"""Every third step paints half as many photos, this much larger, so that the marks also read from further off."""


class BrushworkSettings(ObjectiveSettings):
    """The losses' weights, which `docs/training.md` describes."""

    content: NonNegativeFloat = 0.13
    texture: NonNegativeFloat = 5
    nearest: NonNegativeFloat = 2
    vgg_critic: NonNegativeFloat = 0.15
    dino_critic: NonNegativeFloat = 0.5
    sky: NonNegativeFloat = 50
    face: NonNegativeFloat = 12
    stray: NonNegativeFloat = 60
    steady: NonNegativeFloat = 5
    masses: NonNegativeFloat = 2
    ink: NonNegativeFloat = 1
    fields: NonNegativeFloat = 0.5


class Drawn(NamedTuple):
    """`painting` is the finished picture, not clamped."""

    drawing: Drawing
    painting: Tensor


class BrushworkObjective(Objective):
    Settings: ClassVar[type[ObjectiveSettings]] = BrushworkSettings
    critic: Critic

    def __init__(self, settings: BrushworkSettings, networks: Path | None = None) -> None:
        super().__init__(settings, networks)
        self.settings, self.vgg, self.dino = settings, load_vgg("vgg16", networks), dino.Dino(networks)
        self.loss_network = f"{REPOSITORIES['vgg16']} and {REPOSITORIES['dinov2']}"
        self.critic = Critic([256, 512, *[dino.WIDTH] * 3], [2, 1, 1, 1, 1], 2 * dino.WIDTH)

    def check(self, network: Network, content_crop: int, style_crop: int, styles: int) -> None:
        if self.initial is None or not network.takes_stroke_texture:
            raise MogaoError("the brushwork objective goes on from a run of the mural recipe; give that with --start")
        step = 4 * max(network.stride, 16)
        if content_crop != style_crop or content_crop % step:
            raise MogaoError(f"the brushwork objective needs content.crop and style.crop alike, in multiples of {step}")

    def losses(self, network: Network, batch: Batch, step: int, generator: torch.Generator) -> Outcome:
        large = step % 3 == 2
        pairs = self._pairs(batch, large, generator)
        photo = _floats(pairs.photo)
        photo = F.interpolate(photo, scale_factor=LARGE, mode="bicubic").clamp(0, 1) if large else photo
        photo = (photo * pairs.gain).clamp(max=1)
        with torch.no_grad():
            taught, _ = self._drawn(self.initial, photo, pairs)
            with torch.autocast(photo.device.type, enabled=False):
                calm, face = regularizers.calm(photo), regularizers.face(photo)
        drawn, unsteadiness = self._drawn(network, photo, pairs, twins=(len(photo) + 3) // 4)
        with torch.autocast(photo.device.type, enabled=False):
            penalties = self._regularization(photo, drawn, taught, calm, face)
            penalties["steady"] = self.settings.steady * unsteadiness
        # The real pictures count for little in a sky or a face, and for nothing at the border.
        gradient_mask = (1 - 0.75 * regularizers.enlarged(calm.maximum(face))) * regularizers.inside(photo, 3)
        painting = drawn.painting.detach().clamp(0, 1) + gradient_mask * (drawn.painting - drawn.painting.detach())
        views = [painting, photo, 1 + 1.2 * regularizers.enlarged(face)]
        if large:
            views = [_random_crop(x, pairs.uniform[:, 0], 0.65, pairs.real.shape[2]) for x in views]
        made, photo, weight = views
        losses, critic = self._style_losses(made, photo, weight, pairs)
        return Outcome(penalties | losses, critic)

    def _pairs(self, batch: Batch, large: bool, generator: torch.Generator) -> Pairs:
        count = (len(batch.content) + large) // (1 + large)
        return paired(batch.content[:count], batch.paired(batch.style)[:count], generator).to(batch.content.device)

    def preview(self, network: Network, batch: Batch) -> list[Tensor]:
        pairs = self._pairs(batch, False, torch.Generator().manual_seed(0))
        photo = (_floats(pairs.photo) * pairs.gain).clamp(max=1)
        paintings = [self._drawn(each, photo, pairs)[0].painting.clamp(0, 1) for each in (self.initial, network)]
        return [photo, _floats(pairs.shown), *paintings]

    def _drawn(self, network: Network | None, photo: Tensor, pairs: Pairs, twins: int = 0) -> tuple[Drawn, Tensor]:
        """What a `Stylizer` paints at the working size, and the unsteadiness of the first `twins` drawings."""
        assert network is not None
        count, side = len(photo), photo.shape[2]
        placement = Similarity(shift=complex(*(WALL_SIDE * pairs.uniform[0, 1, :2]).floor().tolist()))
        grain = noise(side, side, placement).to(photo.device).expand(count, -1, -1, -1)
        down, across = (side * (0.3 + 0.4 * pairs.uniform[0, 2, :2])).long().tolist()
        encoding = network.encode(_floats(pairs.shown), pairs.style_params)
        content, grains = (torch.cat([x, x[:twins].roll((down, across), (2, 3))]) for x in (photo, grain))
        both = network(content, {key: torch.cat([x, x[:twins]]) for key, x in encoding.items()}, grains)
        drawing = Drawing(*(x[:count] for x in both[:3]))
        assert drawing.stroke_map is not None
        with torch.autocast(photo.device.type, enabled=False):
            twinned = both.planes[:twins], both.planes[count:]
            unsteadiness = regularizers.unsteadiness(*twinned, (down, across)) if twins else photo.new_zeros(())
            stroke_map = torch.cat([drawing.stroke_map[:, :2].detach(), drawing.stroke_map[:, 2:]], 1)
            materials = Materials(pairs.table, pairs.surface, pairs.stroke_texture.float())
            held = drawing._replace(stroke_map=stroke_map)  # The real pictures do not turn the strokes.
            layers = Renderer.layers(held, photo, grain, materials, pairs.gain.flatten(), placement=placement)
        return Drawn(drawing, Renderer(clamp=False)(layers)), unsteadiness

    def _regularization(self, photo: Tensor, drawn: Drawn, taught: Drawn, calm: Tensor, face: Tensor) -> Losses:
        weights, change = self.settings, drawn.drawing.color - taught.drawing.color
        repainted, skin = drawn.painting - taught.painting, regularizers.enlarged(face)
        masses = (F.avg_pool2d(repainted, regularizers.BLOCK).square() + 1e-3).sqrt() * (1 + face)
        spilt = (drawn.painting - drawn.painting.clamp(0, 1)).abs()
        ink = F.binary_cross_entropy_with_logits(
            8 * drawn.drawing.ink, (12 * taught.drawing.ink).sigmoid(), 1 - 0.5 * skin
        )
        marks, features = regularizers.marks(repainted), drawn.drawing.color - taught.drawing.color.lerp(photo, 0.5)
        return {
            "face": weights.face * (skin * (regularizers.marks(features) + 0.5 * marks)).mean(),
            "sky": weights.sky * (regularizers.enlarged(calm) * (marks + regularizers.marks(change))).mean() / 2,
            "stray": weights.stray * ((1 + 2 * skin) * regularizers.stray_color(change)).mean(),
            "masses": weights.masses * (masses.mean() + 2.5 * spilt.mean() + 0.15 * change.abs().mean()),
            "ink": weights.ink * ink,
            "fields": weights.fields * maps_distance(drawn.drawing, taught.drawing).sum() / 2,
        }

    def _style_losses(self, made: Tensor, photo: Tensor, weight: Tensor, pairs: Pairs) -> Outcome:
        weights, side = self.settings, made.shape[2] // 16 * dino.PATCH
        made, photo, real = (torch.lerp(luma(x), x, pairs.colored) for x in (made, photo, _floats(pairs.real)))

        def seen(picture: Tensor, uniform: Tensor) -> tuple[list[Tensor], list[Tensor]]:
            features, crop = self.vgg(picture, STYLE_TAPS), _random_crop(picture, uniform, 0.7, side)
            return features, [rms_normalized(x) for x in (*features[2:], *self.dino(crop))]

        with torch.no_grad():
            theirs, true = seen(real, pairs.uniform[:, 3])
            own = [rms_normalized(x) for x in self.vgg(photo, STYLE_TAPS[2:])]
            summary = torch.cat([x.float().mean((2, 3)) for x in true[-2:]], 1)
        (ours, judged), colored = seen(made, pairs.uniform[:, 4]), pairs.colored.flatten()
        content = [content_distance(a, b, weight) for a, b in zip(judged, own, strict=False)]
        texture = [texture_distance(a, b, 0.4 * colored) for a, b in zip(ours, theirs, strict=True)]
        del judged[2], true[2]
        generator_loss = torch.stack([F.softplus(-logits).mean() for logits in self.critic(judged, summary)])
        losses = {
            # The power holds every picture at about one distance from its photo: none is lost, and none left alone.
            "content": weights.content * (0.2 * content[0] + 0.4 * (content[1] + content[2])).pow(4).mean(),
            "texture": weights.texture * ((2 - colored) * (torch.stack(texture[:4]).mean(0) + 0.1 * texture[4])).mean(),
            "nearest": weights.nearest * torch.stack([nearest_distance(ours[i], theirs[i]) for i in (2, 3)]).mean(),
            "vgg_critic": weights.vgg_critic * generator_loss[:2].mean(),
            "dino_critic": weights.dino_critic * generator_loss[2:].mean(),
        }
        return Outcome(losses, lambda: {"critic": self.critic.loss(judged, true, summary)})


def maps_distance(made: Drawing, wanted: Drawing) -> Tensor:
    """The mean absolute difference in each channel of the stroke map and the fine lines."""
    a, b = (torch.cat([x for x in (one.stroke_map, one.fine_lines) if x is not None], 1) for one in (made, wanted))
    return (a - b).abs().mean((0, 2, 3))


def _floats(pixels: Tensor) -> Tensor:
    return pixels.to(torch.float32, memory_format=torch.channels_last) / 255


def _random_crop(pictures: Tensor, uniform: Tensor, least: float, side: int) -> Tensor:
    """A square of each picture, at least this share of its side, resampled. `uniform` is [batch, 3]."""
    share, place = least + (1 - least) * uniform[:, None, None, :1].sqrt(), 2 * uniform[:, None, None, 1:] - 1
    steps = (2 * torch.arange(side, device=pictures.device) + 1) / side - 1
    grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1) * share + place * (1 - share)
    return F.grid_sample(pictures, grid, padding_mode="border", align_corners=False)
