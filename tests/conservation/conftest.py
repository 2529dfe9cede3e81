import numpy as np
import pytest

# Plaster, red, green, blue, ink and ochre.
PIGMENTS = np.array([[220, 204, 176], [178, 72, 48], [88, 150, 126], [62, 84, 140], [46, 38, 34], [190, 145, 80]]) / 255


def wall(shares, seed):
    """Floats [96, 128, 3]: unevenly shaded patches of the pigments, in the given proportions."""
    rng = np.random.default_rng(seed)
    patches = PIGMENTS[rng.choice(6, (12, 16), p=np.divide(shares, sum(shares)))] * rng.uniform(0.88, 1.08, (12, 16, 1))
    return (patches.repeat(8, axis=0).repeat(8, axis=1) + rng.normal(0, 0.012, (96, 128, 3))).clip(0, 1)


@pytest.fixture(scope="session")
def truth():
    return wall([10, 3, 1, 1, 2, 1], 0)


@pytest.fixture(scope="session")
def reference():
    """The same pigments, with little plaster and much green."""
    return wall([1, 1, 8, 3, 1, 2], 1)


@pytest.fixture(scope="session")
def faded(truth):
    return 0.62 * truth + [0.31, 0.29, 0.22]


@pytest.fixture(scope="session")
def error():
    """Mean ΔE2000 between pictures of floats, by scikit-image."""
    from skimage.color import deltaE_ciede2000, rgb2lab

    return lambda one, other: deltaE_ciede2000(rgb2lab(one), rgb2lab(other)).mean()
