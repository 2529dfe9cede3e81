import numpy as np
import pytest
from scipy import ndimage

from mogao.pipelines.video.optical_flow import PATCH, STEP, Motion, find_motion, pyramid, warp
from mogao.pipelines.video.temporal import _CUT

HEIGHT, WIDTH = 200, 300
PLACES = np.arange(WIDTH) + 1j * np.arange(HEIGHT)[:, None]
CENTER = complex(WIDTH, HEIGHT) / 2


def world(seed):
    rng = np.random.default_rng(seed)
    return 128 + sum(22 * blur * ndimage.gaussian_filter(rng.normal(0, 4, (400, 500)), blur) for blur in (1.5, 4, 10))


def view(plane, places=PLACES):
    gray = ndimage.map_coordinates(plane, [places.imag + 100, places.real + 100])
    return np.dstack([gray.clip(0, 255).round().astype(np.uint8)] * 3)


def between(now, before):
    return find_motion(pyramid(now), pyramid(before))


@pytest.mark.parametrize("seed", range(8))
def test_the_camera_is_found_to_a_fraction_of_a_pixel_though_the_light_changes(seed):
    rng, plane = np.random.default_rng(seed), world(seed)
    turn, pan = 1 + complex(*rng.uniform(-0.02, 0.02, 2)), complex(*rng.uniform(-15, 15, 2))
    places = turn * (PLACES - CENTER) + CENTER + pan
    motion = between(view(plane + 6, places), view(plane))
    assert np.abs(motion.turn * PLACES + motion.shift - places).max() < 0.15
    assert motion.matched > 0.6


def test_a_thing_that_moves_by_itself_has_its_own_flow_and_does_not_sway_the_camera():
    ground, thing = world(0), view(world(1))[:80, :80]
    before, now = view(ground), view(ground, PLACES + 2.5)
    before[60:140, 100:180], now[64:144, 93:173] = thing, thing
    motion = between(now, before)
    assert np.abs(motion.turn * PLACES + motion.shift - PLACES - 2.5).max() < 0.1
    assert motion.flow[(104 - PATCH // 2) // STEP, (133 - PATCH // 2) // STEP] == pytest.approx(7 - 4j, abs=0.2)


def test_noise_is_not_motion():
    plane = world(0)
    plane[:200] = 200
    noisy = (view(plane + np.random.default_rng(seed).normal(0, 2, plane.shape)) for seed in (1, 2))
    motion = between(*noisy)
    assert (motion.turn, motion.shift, np.abs(motion.flow).max()) == (1, 0, 0)


@pytest.mark.parametrize("other", [world(1), np.full((400, 500), 30.0)], ids=["another scene", "a plain card"])
def test_little_matches_across_a_cut(other):
    assert between(view(other), view(world(0))).matched < _CUT


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (17, 5), (49, 47)])
def test_any_size(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 4), np.uint8)
    assert np.array_equal(warp(pixels.astype(np.float32), between(pixels, pixels)), pixels)


@pytest.mark.parametrize("scale", [1, 2])
def test_carrying_is_catmull_rom_interpolation(scale):
    def weights(length, shift):
        places, nodes = (np.arange(length) + shift).clip(0, length - 1), np.arange(-1, length + 2)
        d = np.abs(places[:, None] - nodes)
        cubic = np.where(d < 1, 1.5 * d**3 - 2.5 * d**2 + 1, (d < 2) * (-0.5 * d**3 + 2.5 * d**2 - 4 * d + 2))
        return cubic @ np.eye(length)[nodes.clip(0, length - 1)]

    earlier = np.random.default_rng(0).random((21, 34, 4), np.float32)
    carried = warp(earlier, Motion(np.full((2, 3), 2.3 - 1.6j, np.complex64), 1, 0, 1), scale)
    expected = np.einsum("ab,cd,bde->ace", weights(21, -1.6 / scale), weights(34, 2.3 / scale), earlier, optimize=True)
    assert np.abs(carried - expected).max() < 1e-4
