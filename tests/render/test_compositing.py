import subprocess
import sys

import numpy as np
import pytest

from mogao.render.compositing import composite


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
@pytest.mark.parametrize("bands", [3, 4])
def test_one_layer_follows_its_formula_and_is_exact_at_the_ends(dtype, white, bands):
    random = np.random.default_rng(0)
    original, painted = ((random.random((20, 30, n)) * 1.2 * white).clip(0, white).astype(dtype) for n in (bands, 3))
    before = original.copy()
    for weight in 0, 0.3, 1, (random.random((20, 30), np.float32) * 2 - 0.5).clip(0, 1):
        out, weights = composite(original, [painted], [weight], np.asarray), np.broadcast_to(weight, (20, 30))
        expected = original[..., :3] + weights[..., None] * (painted.astype(float) - original[..., :3])
        assert out.dtype == dtype
        assert np.abs(out[..., :3] - expected).max() <= (1e-6 if white == 1 else 0.51)
        assert np.array_equal(out[weights == 0], original[weights == 0])
        assert np.array_equal(out[weights == 1][:, :3], painted[weights == 1])
        assert np.array_equal(out[..., 3:], original[..., 3:])
    assert np.array_equal(original, before)


@pytest.mark.parametrize("seed", range(8))
def test_each_layer_takes_what_those_above_it_leave(seed):
    random = np.random.default_rng(seed)
    original, *colors = (random.random((9, 7, 3), np.float32) for _ in range(4))
    layers = [colors[number] for number in random.integers(3, size=5)]
    weights = [(random.random((9, 7)) * 2 - 1).clip(0, 1) for _ in range(4)]
    weights.insert(seed % 5, random.choice([0, 0.4, 1]))
    expected = original.astype(float)
    for y, x in np.ndindex(9, 7):
        left = 1.0
        for layer, weight in zip(layers[::-1], weights[::-1], strict=True):
            share = min(np.broadcast_to(weight, (9, 7))[y, x], left)
            expected[y, x] += 0.7 * share * (layer[y, x] - original[y, x])
            left -= share
    np.testing.assert_allclose(composite(original, layers, weights, np.copy, 0.7), expected, atol=1e-5)


def test_a_hidden_layer_is_not_rendered_and_a_repeated_one_only_once():
    original, rendered, half = np.zeros((2, 2, 3), np.uint8), [], np.eye(2)

    def render(level):
        rendered.append(level)
        return np.full((2, 2, 3), level, np.uint8)

    assert (composite(original, [10, 20, 20, 30], [1, half, 1 - half, 0], render) == 20).all()
    assert not composite(original, [10], [1], render, strength=0).any()
    assert rendered == [20]


def test_compositing_does_not_import_pytorch():
    subprocess.run(
        [sys.executable, "-c", "import sys, mogao.render.compositing; sys.exit('torch' in sys.modules)"], check=True
    )
