import pytest
import torch

from mogao.models.network import CLASSES
from mogao.render.finish_fused import finish
from mogao.render.layers import PLAIN_WEAR, RenderLayers, Surface
from mogao.render.pigments import GRID
from mogao.render.wall import WALL_SIDE, Similarity

INK, PLASTER = (0.3, 0.1, 0.1), (0.91, 0.85, 0.72)
BLUE, RED, SKIN, BLACK = (0.22, 0.32, 0.5), (0.6, 0.05, 0.1), (0.8, 0.6, 0.45), (0.1, 0.1, 0.1)


def field(color, size=(256, 256), mottle=0.75, wear=0.55, plaster=PLASTER):
    """One flat pigment, on which the network sees no skin."""
    planes = torch.tensor([*color, -1])[None, :, None, None].repeat(1, 1, *size)
    table, classes = torch.zeros(1, *GRID, 4), torch.zeros(1, len(CLASSES), size[0] // 8, size[1] // 8)
    table[..., 3] = 1
    return RenderLayers(planes, planes, table, torch.tensor([Surface.of(INK, plaster, mottle, wear)]), classes=classes)


def painted(layers, wear=None, seed=None, zoom=1):
    return finish(layers.worn(wear, seed), tuple(zoom * side for side in layers.planes.shape[2:]))[0]


def damaged(pixels, color):
    """Where a pixel is further from its pigment than the grain can take it."""
    return (pixels - torch.tensor(color)[:, None, None]).abs().amax(0) > 0.25


def correlation(one, other):
    return float(torch.corrcoef(torch.stack([one.flatten(), other.flatten()]).float())[0, 1])


@pytest.mark.parametrize("zoom", [1, 5])
@pytest.mark.parametrize("own", [0, 0.55])
def test_no_wear_is_flat_pigment_and_a_solid_line(zoom, own):
    layers = field(BLUE, (32, 48), wear=own)
    layers.planes[0, 3] = (torch.arange(48) - 23.5) / 2
    made = painted(layers, 0, seed=9, zoom=zoom)
    assert (made == made[:, :1]).all()
    torch.testing.assert_close(made[:, 0, [0, -1]].T, torch.tensor([BLUE, INK]))


@pytest.mark.parametrize(("mottle", "own"), [(0.75, 0.55), (0.3, 0.04), (1, 1), (0, 0), (0.6, PLAIN_WEAR)])
def test_a_styles_own_wear_and_seed_0_are_the_default(mottle, own):
    layers = field(BLUE, (64, 64), mottle, own)
    assert torch.equal(painted(layers, own, 0), painted(layers))


def test_canvas_has_a_grain_and_does_not_flake():
    canvas = field(BLUE, mottle=0.6, wear=0)
    made = painted(canvas, zoom=2)
    assert made[0].std() > 0.005 and (made - made.mean((1, 2), keepdim=True)).abs().max() < 0.1
    assert torch.equal(painted(canvas, PLAIN_WEAR, zoom=2), made)


@pytest.mark.parametrize("surface", [{}, {"mottle": 0, "wear": 0}, {"mottle": 0, "wear": 0, "plaster": (0, 0, 0)}])
def test_any_surface_wears_from_clean_to_a_ruin(surface):
    layers = field(RED, (512, 512), **surface)
    shares = [float(damaged(painted(layers, wear), RED).float().mean()) for wear in (0, 0.55, 0.8, 1)]
    assert shares == sorted(shares) and shares[0] == 0
    assert 0.002 < shares[1] < 0.05 and 0.2 < shares[3] < 0.6


def test_each_pigment_flakes_in_places_of_its_own():
    blue, red = (damaged(painted(field(color, (512, 512)), 0.7), color) for color in (BLUE, RED))
    assert (blue & ~red).sum() > 0.25 * blue.sum() and (red & ~blue).sum() > 0.25 * red.sum()


@pytest.mark.parametrize("by", ["class", "colour"])
def test_a_ruin_keeps_eyes_and_mouths_and_the_tone_of_skin(by):
    layers, features = field(BLUE), torch.zeros(256, 256, dtype=torch.bool)
    features[88:104, 80:112] = features[88:104, 144:176] = features[160:184, 96:160] = True
    layers.planes[0, :3, 48:216, 56:200] = torch.tensor(SKIN)[:, None, None]
    layers.planes[0, :3, features] = torch.tensor(BLACK)[:, None]
    layers.classes[0, CLASSES.index("skin")] = layers.planes[0, 0, ::8, ::8] == SKIN[0]  # not the eyes or the mouth
    layers = layers if by == "class" else layers._replace(classes=None)
    for seed in range(12):
        made = painted(layers, 1, seed)
        assert not damaged(made, BLACK)[features].any()
        assert (made[:, 110:155, 60:195].mean((1, 2)) - torch.tensor(SKIN)).abs().max() < 0.02
        assert damaged(made, BLUE)[:, :16].any() or damaged(made, BLUE)[:16].any()


def test_each_seed_is_another_wall_and_a_wall_does_not_repeat():
    walls = [painted(field(BLUE), seed=seed)[0] for seed in (0, 1, 2, 2**32 - 1)]
    assert all(abs(correlation(one, other)) < 0.2 for i, one in enumerate(walls) for other in walls[:i])
    assert torch.equal(painted(field(BLUE), seed=1)[0], walls[1])
    near, far = damaged(painted(field(BLACK, (256, 2 * WALL_SIDE)), 1), BLACK).split(WALL_SIDE, 1)
    assert correlation(near, far) < 0.4


@pytest.mark.parametrize("zoom", [1, 3])
def test_the_wall_moves_with_its_placement(zoom):
    layers = field(BLUE, (64, 64))
    still, moved = (painted(layers._replace(placement=Similarity(1, shift)), 1, 3, zoom) for shift in (0, 5 + 2j))
    assert (still[:, 2 * zoom :, 5 * zoom :] - moved[:, : -2 * zoom, : -5 * zoom]).abs().max() < 1 / 255


def test_a_print_shows_the_wall_that_its_preview_does():
    layers = field(BLACK, (128, 128))
    assert correlation(painted(layers, 1), torch.nn.functional.avg_pool2d(painted(layers, 1, zoom=6), 6)) > 0.85


def test_a_grey_wall_stays_grey():
    made = painted(field((0.4, 0.4, 0.4), plaster=(0.9, 0.9, 0.9)), 1, zoom=2)
    assert (made.amax(0) - made.amin(0)).max() < 1e-6


def test_in_a_video_a_faces_shelter_comes_at_once_and_goes_slowly():
    empty, face = field(BLUE, (16, 16)), field(BLUE, (16, 16))
    face.classes[:, CLASSES.index("skin")] = 1
    assert face.mixed(empty, lambda new, _: new, 0.98).classes.max() == 1
    assert 0.9 < empty.mixed(face, lambda new, _: new, 0.98).classes.max() < 1
