import numpy as np
from skimage import color

from mogao.color.spaces import delta_e, lab_to_srgb, srgb_to_lab

RGB = np.random.default_rng(0).random((5000, 3))


def test_lab_agrees_with_scikit_image():
    np.testing.assert_allclose(srgb_to_lab(RGB), color.rgb2lab(RGB), atol=0.02)


def test_integer_pixels_are_scaled_by_their_depth():
    pixels = (RGB * 255).astype(np.uint8)
    np.testing.assert_allclose(srgb_to_lab(pixels), srgb_to_lab(pixels / 255))
    np.testing.assert_allclose(srgb_to_lab(pixels), srgb_to_lab(pixels.astype(np.uint16) * 257))


def test_colors_outside_srgb_survive_a_round_trip():
    wide = RGB * 1.6 - 0.3
    np.testing.assert_allclose(lab_to_srgb(srgb_to_lab(wide)), wide, atol=1e-6)


def test_delta_e_agrees_with_scikit_image_for_far_near_and_neutral_pairs():
    lab = srgb_to_lab(RGB)
    for other in lab[::-1], lab + RGB[::-1] * 4 - 2, lab * [0.9, 0, 0], lab:
        np.testing.assert_allclose(delta_e(lab, other), color.deltaE_ciede2000(lab, other), atol=1e-6)
