"""What the wall does to one pixel: the line, the grain, and the marks of age. Both back ends run these formulas.

A value is a tensor in the reference, and 16 pixels in the fused kernel. Noise has a deviation of 1, and a mark is made
where a sum of noises passes a level. Each `Level` falls as the wall ages.
"""

from typing import Any, NamedTuple

from mogao.color.filters import LUMA
from mogao.kernels.simd import formula
from mogao.render.layers import PLAIN_WEAR
from mogao.render.pigments import GRID, KNEE
from mogao.render.wall import CRACK_SLOPE


class Detail(NamedTuple):
    """A texel of the wall's detail."""

    plates: Any  # where paint lets go: noise with angular contours, and pits
    mottle: Any
    slope: Any  # of the plates, which is above 0 where it faces away from a light at the upper left
    marks: Any  # up to 1 in a band along a crack, and down to -1 in a scratch


class Patches(NamedTuple):
    """A texel of the broad, smooth noises that make one part of a wall unlike the next."""

    hue: Any  # whether cool or warm pigments flake here
    tone: Any  # whether light or dark ones do
    soot: Any
    loss: Any


class Wall(NamedTuple):
    coarse: Detail  # at the drawing's scale
    fine: Detail  # at the output's
    patches: Patches


class Amounts(NamedTuple):
    """What is the same for every pixel. All but the last two are from 0 to 1."""

    mottle: Any
    age: Any  # the wear beyond PLAIN_WEAR
    onset: Any  # It is 1 once the wall is old enough to have marks of every kind,
    ruin: Any  # and this only at the greatest wear.
    close: Any  # how much of the fine detail the output is large enough to show
    zoom: Any  # output pixels to one of the drawing
    steep: Any  # of an edge, so that it is a pixel or two wide at any zoom


class Damage(NamedTuple):
    """What age has done to a pixel."""

    bare: Any  # how much of the plaster shows; below 0, the pigment lies thick
    lost: Any  # how much of the mud beneath it does
    soot: Any
    relief: Any  # the light that is gained or lost


class Level(NamedTuple):
    """A threshold on a new wall, and what `Amounts.age` and `Amounts.ruin` take from it."""

    new: float
    age: float
    ruin: float = 0.0


class Grain(NamedTuple):
    """The surface of a wall, canvas or paper."""

    close_from: float = 1.3  # the zoom at which the fine detail begins to show,
    close_span: float = 4.5  # and how much more shows all of it
    coarse: float = 0.85  # The coarse mottle has this share at every size, so that a preview is the print,
    fine: float = 0.95  # and the fine one has this.
    unevenness: float = 0.016  # how much the grain moves the borders between pigments, as a share of luma
    sharpness: float = 1.5  # of an edge; the zoom is added to it
    ink_roughness: float = 0.04
    ink_thinness: float = 0.15  # the most that shows through a line,
    thinning: float = 0.5  # which takes this much for each unit of mottle. On a clean surface a line is solid.
    dark: float = 0.016  # the grain's strength on black,
    light: float = 0.028  # and what white adds to that
    onset: float = 3.0  # how fast the marks of age come in


class Weakness(NamedTuple):
    """How readily each pigment lets go, so that a flake ends where its colour does."""

    hue: float = 1.4  # the patches' say between warm and cool pigments,
    tone: float = 1.1  # and between dark and light ones
    middle: float = 0.45  # the coolness, or lightness, on which they have no effect
    cool: float = 0.25  # Azurite and malachite are coarsely ground, and hold least.
    least: float = -0.5
    most: float = 0.65  # It is more in a ruin, where whole fields of a colour go.
    shelter: float = 8.0  # what a face takes from every sum, which is more than any can reach
    skin: float = 0.3  # and what the colour of skin or hair takes anywhere
    dark: float = 1.1  # Plaster glares on black. Short of a ruin, black holds this much better,
    dark_muting: float = 0.75  # and its smaller marks are fainter by this share.


class Flaking(NamedTuple):
    """Paint that has come off the plaster, and plaster that has come off the mud."""

    rough: float = 0.12  # the fine plates' share in an edge
    crumbs: float = 0.2  # the mottle's share in a flake
    line: float = 0.3  # A line holds this much better.
    flake: Level = Level(3.3, 1.5, 1.0)
    opacity: float = 0.7  # A trace of the pigment stays in the plaster.
    scale: float = 1.15  # This much sooner, the paint loses only its skin,
    scale_opacity: float = 0.1
    dirt: float = 0.055  # Either leaves a pale colour darker.
    loss: Level = Level(3.2, 1.1, 1.3)
    pale_loss: float = 0.45  # Where there is little paint to lose, the plaster goes sooner.
    plates: Level = Level(0.8, 0.0, 0.45)  # the plates' share in a loss. It is less in a ruin, whose losses are large,
    patch: Level = Level(0.6, 0.0, -2.0)  # and the patches may add more.
    mud: float = 0.74  # as a share of the plaster's colour
    straw: float = 0.3


class Abrasion(NamedTuple):
    """The grains of pigment, and what rubs them off or darkens them."""

    sand: tuple[float, float, float] = (0.3, 0.8, 0.6)  # from the fine plates and mottle, and from the coarse mottle
    granular: float = 0.016  # how unevenly a pigment covers from grain to grain; a cool one has three times this,
    cloudy: float = 0.045  # and a dark one this from patch to patch
    rub: Level = Level(2.0, 1.6)
    rubbing: float = 0.09  # the plaster that shows for each unit past that
    scratch: Level = Level(0.6, 0.4)
    chip: Level = Level(2.75, 1.0)
    speck: Level = Level(2.6, 0.8)
    sharpness: float = 1.4  # of these three,
    opacity: float = 0.42  # and their strength
    soot: Level = Level(0.01, -0.075)  # the darkening for each unit of its patch
    brown: float = 1.6  # Soot has the mud's tint, this many times over.
    on_skin: float = 0.4  # the share of the grains and the relief that a face has


class Relief(NamedTuple):
    """The light on the wall, for each unit of slope, and its cracks."""

    plaster: float = 0.018
    mud: float = 0.025  # is added in a loss
    coarse: float = 0.7
    fine: float = 1.2
    flake_edge: float = 0.055
    loss_edge: float = 0.1
    shadow: float = 0.2  # just inside a loss, whichever way its edge faces
    edge_width: float = 2.2  # in units of a sharp edge
    crack: Level = Level(0.25, -1.0)  # the share of its full width that a crack has opened to,
    crack_patches: float = 0.3  # which changes along it.
    crack_width: tuple[float, float] = (0.9, 0.22)  # half of that width, in pixels of the output and of the drawing
    crack_depth: float = 0.55
    hairline: float = 0.45  # the strength of the fine detail's cracks


GRAIN, WEAKNESS, FLAKING, ABRASION, RELIEF = Grain(), Weakness(), Flaking(), Abrasion(), Relief()
_MOST_TINT = 0.085


@formula
def amounts_of(mottle: Any, wear: Any, zoom: Any) -> Amounts:
    age, close = _unit((wear - PLAIN_WEAR) / (1 - PLAIN_WEAR)), _unit((zoom - GRAIN.close_from) / GRAIN.close_span)
    return Amounts(mottle, age, _unit(GRAIN.onset * age), age * age * age * age, close, zoom, GRAIN.sharpness + zoom)


@formula
def grain_of(wall: Wall, amounts: Amounts) -> Any:
    return amounts.mottle * (GRAIN.coarse * wall.coarse.mottle + GRAIN.fine * amounts.close * wall.fine.mottle)


@formula
def table_place(red: Any, green: Any, blue: Any, grain: Any) -> tuple[Any, Any, Any]:
    """A colour's place among the nodes of the pigment table. The grain roughens the borders between pigments."""
    light = LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue
    return _unit(light * (1 + GRAIN.unevenness * grain)) * (GRID[0] - 1), _node(blue - light), _node(red - light)


@formula
def line_of(ink: Any, grain: Any, amounts: Amounts) -> Any:
    """How much of a pixel has the line's colour."""
    opacity = 1 - (GRAIN.thinning * amounts.mottle).clamp(0.0, GRAIN.ink_thinness)
    return opacity * _unit(0.5 + amounts.steep * (ink + GRAIN.ink_roughness * grain))


@formula
def damage_of(red: Any, green: Any, line: Any, exposed: Any, shelter: Any, wall: Wall, amounts: Amounts) -> Damage:
    """`red` and `green` are the pigment's, `exposed` is the table's fourth channel, and `shelter` is 1 on a face."""
    (coarse, fine, patches), close, steep = wall, amounts.close, amounts.steep
    aged, grained = amounts.onset * (1 - shelter), amounts.onset * (1 - (1 - ABRASION.on_skin) * shelter)
    light, cool = _unit(2.5 * green - 0.5), _unit(0.3 + 7 * (green - red))
    dark = _unit(_unit(2.8 - 5 * (red + green)) - amounts.ruin)
    weak = _weakness(light, cool, patches, amounts)
    broken = coarse.plates + FLAKING.rough * close * fine.plates

    held = WEAKNESS.shelter * (1 - aged) + WEAKNESS.skin * (1 - exposed) + WEAKNESS.dark * dark
    peel = broken + FLAKING.crumbs * coarse.mottle + weak - held - FLAKING.line * line - _level(FLAKING.flake, amounts)
    deep = _level(FLAKING.plates, amounts) * broken + patches.loss.minimum(_level(FLAKING.patch, amounts))
    deep = deep + FLAKING.pale_loss * light - held - _level(FLAKING.loss, amounts)
    flake, scale = _unit(0.5 + steep * peel), _unit(0.5 + steep * (peel + FLAKING.scale))
    lost = _unit(0.5 + 2 * steep * deep)

    from_plates, from_fine, from_coarse = ABRASION.sand
    sand = from_coarse * coarse.mottle + close * (from_plates * fine.plates + from_fine * fine.mottle)
    slope = RELIEF.coarse * coarse.slope + RELIEF.fine * close * fine.slope
    loose = weak + sand + 0.4 * broken
    rub = ABRASION.rubbing * (loose - _level(ABRASION.rub, amounts)).clamp(0, 4)
    chip = _mark(0.7 * loose + 0.3 * sand, ABRASION.chip, amounts)
    speck = _mark(0.2 * slope + 0.2 * patches.soot - 0.85 * sand, ABRASION.speck, amounts)
    scratch = _mark(-coarse.marks * (1.2 + 0.3 * sand) + 0.2 * weak, ABRASION.scratch, amounts)
    muted = 1 - WEAKNESS.dark_muting * dark
    bare = _unit(FLAKING.opacity * flake + muted * (FLAKING.scale_opacity * scale + aged * (rub + chip + scratch)))
    thin = ABRASION.granular * (1 + 2 * cool) * sand * grained + ABRASION.cloudy * (1 - light) * patches.hue * aged

    smoke = _level(ABRASION.soot, amounts) * (patches.soot - 0.5 * sand + 0.2).clamp(0, 4) * (1 - 0.6 * lost)
    soot = aged * (smoke + speck + _crack(wall, broken, amounts)) + FLAKING.dirt * light * (flake + scale)

    sharp = steep / RELIEF.edge_width + 0.5
    lip, rim = _unit(1 - 0.7 * sharp * peel.abs()), _unit(1 - 2 * sharp * deep.abs())
    edges = (RELIEF.flake_edge * (lip + scale * (1 - scale)) + RELIEF.loss_edge * rim) * (1.5 * coarse.slope).clamp(
        -2, 2
    )
    shade = slope * (RELIEF.plaster * grained + RELIEF.mud * lost) + edges
    shade = shade + lost * (RELIEF.shadow * rim + FLAKING.straw * close * fine.marks.clamp(-1, 0))
    return Damage(bare + muted * thin * (1 - bare), lost, soot, -shade)


@formula
def colored(paint: Any, ink: Any, plaster: Any, warmth: Any, line: Any, grain: Any, damage: Damage) -> Any:
    """One channel, or all three. `warmth` is the plaster's red less its blue, times 1, 0 and -1 for the channels.

    Mud and soot are as brown as the plaster is warm, so that a grey picture stays grey.
    """
    tint = (0.5 * warmth).clamp(-_MOST_TINT, _MOST_TINT)
    paint = paint.lerp(ink, line).lerp(plaster, damage.bare).lerp(plaster * (FLAKING.mud + tint), damage.lost)
    paint = paint * (1 - damage.soot * (1 - ABRASION.brown * tint))
    return paint * (1 + damage.relief + GRAIN.light * grain) + (0.15 * damage.relief + GRAIN.dark * grain)


@formula
def _weakness(light: Any, cool: Any, patches: Patches, amounts: Amounts) -> Any:
    by_hue, by_tone = WEAKNESS.hue * (cool - WEAKNESS.middle), WEAKNESS.tone * (light - WEAKNESS.middle)
    weak = by_hue * patches.hue + by_tone * patches.tone + WEAKNESS.cool * cool
    return weak.clamp(WEAKNESS.least, 4.0).minimum(WEAKNESS.most + amounts.ruin)


@formula
def _crack(wall: Wall, broken: Any, amounts: Amounts) -> Any:
    """A crack is where the plates pass through 0, within its band."""
    opened = _unit(_level(RELIEF.crack, amounts) + RELIEF.crack_patches * wall.patches.tone)
    width = RELIEF.crack_width[0] + RELIEF.crack_width[1] * amounts.zoom
    crack = _unit(opened * width * wall.coarse.marks - amounts.zoom / CRACK_SLOPE * broken.abs())
    hairline = _unit(opened * wall.fine.marks - wall.fine.plates.abs())
    return RELIEF.crack_depth * (crack + RELIEF.hairline * amounts.close * hairline)


@formula
def _mark(noise: Any, level: Level, amounts: Amounts) -> Any:
    return ABRASION.opacity * _unit(ABRASION.sharpness * (noise - _level(level, amounts)))


@formula
def _level(level: Level, amounts: Amounts) -> Any:
    return level.new - level.age * amounts.age - level.ruin * amounts.ruin


@formula
def _node(chroma: Any) -> Any:
    half = (GRID[1] - 1) / 2
    return (half + half * (1 + KNEE) * chroma / (chroma.abs() + KNEE)).clamp(0, GRID[1] - 1)


@formula
def _unit(x: Any) -> Any:
    return x.clamp(0, 1)
