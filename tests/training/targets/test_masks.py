import numpy as np
import pytest
from scipy import ndimage

from mogao.training.targets.masks import LOGIT_LIMIT, LOGIT_STEP, Masks, finest_regions, region_means, upsampled_within


def distances(shape, scale):
    rows, columns = (np.indices(shape) + 0.5) / scale
    return np.hypot(rows - 14.3, columns - 21.6)


def discs(*radii):
    logits = [(3 * (radius - distances((30, 40), 1))).clip(-LOGIT_LIMIT, LOGIT_LIMIT) / LOGIT_STEP for radius in radii]
    return Masks(np.round(logits).astype(np.int8), np.linspace(0.95, 0.7, len(radii)), np.ones(len(radii)))


def test_a_stored_disc_is_round_to_within_a_pixel_at_eight_times_its_size():
    distance = distances((240, 320), 8)
    wrong = discs(10).at((240, 320))[0] != (distance < 10)
    assert (abs(distance[wrong] - 10) < 1 / 8).all()


def test_contours_lie_on_the_border_and_add_up():
    once, twice, distance = discs(10).contours((120, 160)), discs(10, 10).contours((120, 160)), distances((120, 160), 4)
    assert np.average(distance, weights=once) == pytest.approx(10, abs=0.05)
    assert ndimage.center_of_mass(once) == pytest.approx((14.3 * 4 - 0.5, 21.6 * 4 - 0.5), abs=0.3)
    np.testing.assert_allclose(twice, 2 * once, atol=1e-6)


def test_masks_are_chosen_by_score_and_area_and_none_may_be_left():
    masks = discs(3, 10, 12)
    assert masks.select(min_area=0.1).scores.tolist() == [masks.scores[1]]
    none = masks.select(min_score=0.99)
    assert not none.contours((8, 9)).any() and not finest_regions(none.at((8, 9))).any()


@pytest.mark.parametrize("seed", range(3))
def test_regions_and_their_means_against_loops(seed):
    rng = np.random.default_rng(seed)
    masks, planes = rng.random((4, 7, 9)) < rng.random((4, 1, 1)), rng.random((2, 7, 9))
    regions = finest_regions(masks)
    for place in np.ndindex(7, 9):
        areas = [mask.sum() for mask in masks if mask[place]]
        assert (masks[regions[place] - 1].sum() if regions[place] else None) == min(areas, default=None)
        expected = planes[:, regions == regions[place]].mean(1)
        np.testing.assert_allclose(region_means(regions, planes)[:, *place], expected)


def test_upsampling_does_not_cross_a_border_but_varies_within_a_region():
    planes = np.zeros((1, 4, 6), np.float32)
    planes[0, :, 3:] = np.arange(1, 5)[:, None]
    regions = np.tile(np.arange(60) >= 30, (40, 1)).astype(np.intp)
    result = upsampled_within(regions, planes)[0]
    assert not result[:, :30].any()
    np.testing.assert_allclose(result[[15, 25], 30:], [[2] * 30, [3] * 30], atol=0.1)


@pytest.mark.parametrize("shape", [(3, 2), (5, 7), (31, 50)])
def test_upsampled_probabilities_sum_to_one_at_any_size(shape):
    rng = np.random.default_rng(0)
    planes = rng.dirichlet([1, 1, 1], (5, 7)).transpose(2, 0, 1)
    np.testing.assert_allclose(upsampled_within(rng.integers(4, size=shape), planes).sum(0), 1, atol=1e-5)
