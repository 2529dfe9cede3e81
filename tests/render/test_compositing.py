import numpy as np
import pytest

from mogao.render.compositing import lay


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
@pytest.mark.parametrize("bands", [3, 4])
def test_lay_follows_its_formula_and_is_exact_at_the_ends(dtype, white, bands):
    random = np.random.default_rng(0)
    original, painted = ((random.random((20, 30, n)) * 1.2 * white).clip(0, white).astype(dtype) for n in (bands, 3))
    before = original.copy()
    for weight in 0, 0.3, 1, (random.random((20, 30), np.float32) * 2 - 0.5).clip(0, 1):
        out, weights = lay(original, painted, weight), np.broadcast_to(weight, (20, 30))
        expected = original[..., :3] + weights[..., None] * (painted.astype(float) - original[..., :3])
        assert out.dtype == dtype
        assert np.abs(out[..., :3] - expected).max() <= (1e-6 if white == 1 else 0.51)
        assert np.array_equal(out[weights == 0], original[weights == 0])
        assert np.array_equal(out[weights == 1][:, :3], painted[weights == 1])
        assert np.array_equal(out[..., 3:], original[..., 3:])
    assert np.array_equal(original, before)
