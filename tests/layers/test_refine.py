import pytest
import torch

from mogao.layers.refine import refine, refine_reference


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(("batch", "height", "width"), [(1, 1, 1), (2, 7, 19), (1, 33, 2)])
def test_the_fused_step_equals_the_plain_one(batch, height, width, dtype):
    generator = torch.Generator().manual_seed(0)
    photo = torch.rand(batch, 3, 2 * height, 2 * width, generator=generator)
    change = torch.randn(batch, 16, height, width, generator=generator).to(dtype)
    torch.testing.assert_close(refine(photo, change), refine_reference(photo, change))


def test_a_gradient_reaches_the_photo_through_frozen_weights():
    photo = torch.rand(1, 3, 4, 4, requires_grad=True)
    refine(photo, torch.zeros(1, 16, 2, 2)).sum().backward()
    assert photo.grad.sum() == pytest.approx(3 * 16)


def test_sizes_that_do_not_match_are_refused():
    with pytest.raises(ValueError, match="stride"):
        refine(torch.zeros(1, 3, 5, 4), torch.zeros(1, 16, 3, 2))
