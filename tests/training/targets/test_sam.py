from dataclasses import replace

import numpy as np
import pytest
import torch

from mogao.evaluation.pretrained import standardized
from mogao.training.targets.sam import SegmentAnything, encode_image, suppress_duplicates


@torch.no_grad()
def test_masks_and_scores_are_those_of_transformers_at_its_own_size(tiny_teachers):
    import transformers

    network = transformers.SamModel.from_pretrained(tiny_teachers / "sam-vit-base")
    generator = torch.Generator().manual_seed(0)
    rgb, points = torch.rand(1, 3, 64, 64, generator=generator), torch.rand(5, 2, generator=generator)
    expected = network(standardized(rgb), input_points=(points * 64 - 0.5)[None, :, None])
    logits, scores = encode_image(network, rgb)(points)
    assert logits.std() > 0.01
    torch.testing.assert_close(logits, expected.pred_masks[0].flatten(0, 1), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(scores, expected.iou_scores.flatten(), atol=1e-4, rtol=1e-4)
    assert encode_image(network, torch.rand(1, 3, 32, 112))(points)[0].shape == (15, 8, 28)


@pytest.mark.parametrize("seed", range(5))
def test_kept_masks_differ_and_each_dropped_one_repeats_a_better_one(seed):
    rng = np.random.default_rng(seed)
    pixels = [set(range(start, start + length)) for start, length in rng.integers(1, 15, (30, 2))]
    masks, scores = torch.tensor([[[i in some for i in range(30)]] for some in pixels]), rng.random(30)
    kept = suppress_duplicates(masks, torch.from_numpy(scores), 0.55)
    for i, mine in enumerate(pixels):
        better = [pixels[j] for j in kept if scores[j] > scores[i]]
        assert (i in kept) == all(len(mine & other) / len(mine | other) <= 0.55 for other in better)


def scene():
    """Two halves and four specks, with a decoder that gives the region under each point."""
    regions = np.zeros((60, 80), int)
    regions[:, 40:] = 1
    for index, (top, left) in enumerate([(7, 9), (44, 21), (13, 66), (49, 52)], 2):
        regions[top : top + 5, left : left + 5] = index
    colors = np.stack([np.array([0.2, 0.4, 1, 1, 1, 1])[regions]] * 3)

    def decode(points):
        under = regions[(points[:, 1] * 60).long(), (points[:, 0] * 80).long()]
        return torch.from_numpy(np.where(regions == under[:, None, None], 8, -8)).float(), torch.full([len(under)], 0.9)

    return regions, colors, decode


def test_a_few_prompts_find_small_things_and_keep_each_once():
    regions, colors, decode = scene()
    logits, *_ = SegmentAnything(prompts=32).generate_masks(decode, colors)
    assert sorted(regions[mask].max() for mask in logits.numpy() > 0) == list(range(6))


def test_doubtful_and_unstable_masks_are_dropped():
    _, colors, decode = scene()
    teacher = SegmentAnything(prompts=32)
    assert replace(teacher, min_score=0.95).generate_masks(decode, colors)[0].shape == (0, 60, 80)
    assert len(teacher.generate_masks(lambda points: (decode(points)[0] / 16, decode(points)[1]), colors)[0]) == 0
