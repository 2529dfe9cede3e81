import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter

from mogao.color.filters import blur


@pytest.mark.parametrize("shape", [(2, 1, 9, 14), (1, 3, 9, 14), (1, 1, 1, 2)])
def test_blur_is_a_gaussian_with_the_border_repeated(shape):
    x = torch.rand(shape, generator=torch.Generator().manual_seed(0))
    wanted = gaussian_filter(x.numpy(), 1.6, mode="nearest", radius=5, axes=(2, 3))
    np.testing.assert_allclose(blur(x, 1.6), wanted, atol=1e-6)
