import pytest
import torch

from mogao.training.targets import draft
from mogao.training.targets.streamlines import along


@pytest.fixture(scope="module")
def disc():
    """A noisy dark disc of radius 20, each pixel's distance from its centre, and the draft's planes."""
    radius = torch.hypot(*torch.meshgrid(torch.arange(72.0) - 35.5, torch.arange(72.0) - 35.5, indexing="ij"))
    photo = (0.35 + 0.45 * (radius - 19.5).clamp(0, 1)).expand(1, 3, -1, -1)
    photo = photo + 0.02 * torch.randn(photo.shape, generator=torch.Generator().manual_seed(0))
    return photo, radius, draft.planes(photo)


def drafted(disc, *style_params):
    return draft.in_style(disc[0], disc[2], torch.tensor([style_params], dtype=torch.float32))[1][0]


def test_shapes_lose_the_noise_and_keep_the_edge(disc):
    shapes, radius = drafted(disc, 0.5, 1, 0)[:3], disc[1]
    assert (shapes[:, radius < 18] - 0.35).abs().mean() < 0.005
    assert (shapes[:, radius > 22] - 0.8).abs().mean() < 0.005


def test_one_closed_line_lies_on_the_edge(disc):
    ink, radius = drafted(disc, 0.5, 1, 0)[3], disc[1]
    assert (ink[(radius - 20).abs() < 0.4] > 0.5).all()
    assert (ink[(radius - 20).abs() > 2.5] < 0.5).all()


def test_the_manner_sets_the_line_and_the_strokes(disc):
    none, fine, broad = ((drafted(disc, line, 1, 0)[3] > 0.5).sum() for line in (0, 0.5, 1))
    assert none == 0 < fine < 0.75 * broad
    ground = disc[1] > 24
    assert drafted(disc, 0, 1, 1)[0, ground].std() > 5 * drafted(disc, 0, 1, 0)[0, ground].std()


def test_smoothing_follows_the_flow():
    stripes = (torch.arange(16.0) % 2).expand(1, 1, 16, 16)
    across_columns = torch.tensor([1.0, 0.0])[None, :, None, None].expand(1, 2, 16, 16)
    torch.testing.assert_close(along(stripes, across_columns, 3.0), stripes)
    assert along(stripes, across_columns.flip(1), 3.0)[..., 5:-5].std() < 0.15


def test_an_eye_is_kept_and_is_not_inked_over():
    face = torch.tensor([0.8, 0.6, 0.48])[None, :, None, None].repeat(1, 1, 64, 64)
    face[..., 31:33, 29:35], face[..., 31:33, 31:33] = 0.85, 0.15
    drafted = draft.in_style(face, draft.planes(face), torch.tensor([[0.5, 1, 0]]))[1][0]
    assert drafted[1, 31:33, 31:33].max() < 0.25
    assert drafted[3].max() < 0.5
