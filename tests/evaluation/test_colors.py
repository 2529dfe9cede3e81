import colorsys

import numpy as np

from mogao.evaluation.colors import BINS, hsv_counts, responses, shares


def test_histograms_agree_with_colorsys_and_give_gray_no_hue():
    pixels = np.random.default_rng(0).random((20, 30, 3)) * [0.5, 0.9, 0.7]
    pixels[:5] = pixels[:5, :, :1]
    hue, saturation, value = np.array([colorsys.rgb_to_hsv(*rgb) for rgb in pixels.reshape(-1, 3)]).T
    expected = [np.histogram(x, BINS, (0, 1))[0] for x in (hue[saturation * value > 0.02], saturation, value)]
    np.testing.assert_array_equal(hsv_counts(pixels), expected)


def test_responses_recover_a_known_coupling_across_the_red_seam():
    coupling = np.array([[0.1, 0.02, 0], [0, -0.2, 0.05], [0, 0, 0]])

    def paint(switches):
        return np.full((2, 2, 3), colorsys.hsv_to_rgb(*([0.95, 0.5, 0.5] + np.array(switches) @ coupling) % 1))

    np.testing.assert_allclose(responses(paint), abs(coupling), atol=1e-9)
    np.testing.assert_allclose(shares(abs(coupling)), [[5 / 6, 1 / 6, 0], [0, 0.8, 0.2], [0, 0, 0]])
