import pytest
import torch
from skimage.measure import label

from mogao.render.fine_lines import trace_fine_lines
from mogao.training.targets.stroke_map import fine_lines

RADIUS = torch.hypot(*torch.meshgrid(torch.arange(128.0) - 63.5, torch.arange(128.0) - 63.5, indexing="ij"))
NO_INK = torch.full([1, 1, 128, 128], -1.0)


def soft_disc(contrast):
    return (0.6 + contrast * ((RADIUS - 36) / 2).sigmoid()).expand(1, 3, -1, -1)


@pytest.mark.parametrize("contrast", [0.01, -0.2])
def test_a_soft_form_gets_one_thin_closed_line_however_faint(contrast):
    wanted = ((RADIUS - 36).abs() < 7).float()[None, None, 2::4, 2::4]
    line = trace_fine_lines(torch.cat([soft_disc(contrast), NO_INK], 1), wanted)[0, 0] > 0
    assert (RADIUS[line] - 36).abs().max() < 2
    assert label(~line.numpy(), connectivity=1).max() == 2  # an inside and an outside
    assert line.sum() < 2.2 * 2 * torch.pi * 36


def test_where_no_line_is_wanted_only_the_networks_ink_shows():
    ink = torch.randn(NO_INK.shape, generator=torch.Generator().manual_seed(0))
    assert torch.equal(trace_fine_lines(torch.cat([soft_disc(0.2), ink], 1), torch.zeros(1, 1, 32, 32)) > 0, ink > 0)


def test_the_draft_wants_a_line_on_a_form_but_not_on_a_gradient_or_a_contour():
    rim, nothing = (RADIUS - 36).abs() < 2, torch.zeros_like(NO_INK)
    assert fine_lines(soft_disc(0.2), nothing)[0, 0, rim[2::4, 2::4]].min() > 0.6
    assert fine_lines(soft_disc(0.2), rim.float()[None, None]).max() < 0.5
    assert fine_lines(torch.linspace(0.2, 0.9, 128).expand(1, 3, 128, -1), nothing)[..., 4:-4].max() < 0.1
