from itertools import permutations

import numpy as np
import pytest

from mogao.color.injective import make_injective
from mogao.color.lut import identity, look_up
from mogao.color.spaces import SRGB_TO_XYZ, srgb_to_lab


def volumes(table):
    """Of every tetrahedron, as a multiple of its volume in the identity."""
    last, found = len(table) - 1, []
    for order in permutations(np.eye(3, dtype=int)):
        corners = np.cumsum([[0, 0, 0], *order], axis=0)
        nodes = np.stack([table[r : r + last, g : g + last, b : b + last] for r, g, b in corners], axis=-2)
        found.append(np.linalg.det(np.diff(nodes, axis=-2) * last) / np.linalg.det(order))
    return np.array(found)


@pytest.mark.parametrize("seed", range(5))
def test_a_folded_and_clipped_table_becomes_one_to_one_and_keeps_greys_in_order(seed):
    table = (1.2 * identity(9) - 0.1 + np.random.default_rng(seed).normal(0, 0.04, (9, 9, 9, 3))).clip(0, 1)
    mended, kept = make_injective(table, SRGB_TO_XYZ[1], 3)
    assert volumes(table).min() < 0 < volumes(mended.round(6)).min()
    assert kept > 0.9
    assert np.abs(mended - table).mean() < 0.02
    assert (np.diff(srgb_to_lab(look_up(mended, np.linspace([0, 0, 0], [1, 1, 1], 200)))[:, 0]) > 0).all()


def test_a_sound_table_is_left_alone():
    table = identity(9) ** 1.3
    np.testing.assert_allclose(make_injective(table, SRGB_TO_XYZ[1], 3)[0], table)


def test_a_hopeless_table_is_weakened_and_says_so():
    mended, kept = make_injective(1 - identity(9), SRGB_TO_XYZ[1], 1)
    assert kept <= 0.5
    assert volumes(mended).min() > 0
