import torch

from mogao.models.network import CLASSES
from mogao.render.layers import Modeling
from mogao.render.modeling import modeled

Y, X = torch.meshgrid(torch.arange(192.0) - 95.5, torch.arange(192.0) - 95.5, indexing="ij")
RADIUS = torch.hypot(X, Y)


def disc(kind, modeling):
    """A disc of this kind against the sky, closed by a line: its colours before and after."""
    inside = (RADIUS < 70).float()[None, None]
    color = torch.tensor([0.5, 0.7, 0.9])[:, None, None].lerp(torch.tensor([0.8, 0.6, 0.5])[:, None, None], inside)
    classes = torch.zeros(1, len(CLASSES), 24, 24)
    classes[:, CLASSES.index(kind)] = torch.nn.functional.avg_pool2d(inside, 8)[:, 0]
    classes[:, CLASSES.index("sky")] += 1 - classes.sum(1)
    return color[0], modeled(color, 0.5 * (1.5 - (RADIUS - 70).abs())[None, None], classes, modeling)[0]


def test_bands_lie_inside_the_contour_and_leave_the_middle_and_the_sky():
    before, after = disc("clothes", Modeling(bands=1))
    ratio = after.mean(0) / before.mean(0)
    assert ratio[(RADIUS > 64) & (RADIUS < 68)].max() < 0.8
    torch.testing.assert_close(after[:, (RADIUS < 45) | (RADIUS > 75)], before[:, (RADIUS < 45) | (RADIUS > 75)])


def test_water_stays_flat():
    torch.testing.assert_close(*disc("water", Modeling(1, 1)))


def test_only_skin_blushes():
    before, after = disc("skin", Modeling(blush=1))
    redder = (after[0] - after[1]) - (before[0] - before[1])
    assert redder[(RADIUS > 62) & (RADIUS < 68)].min() > 0.03 and redder[RADIUS > 75].abs().max() < 1e-3
    torch.testing.assert_close(*disc("clothes", Modeling(blush=1)))
