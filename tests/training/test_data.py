import sys
import tracemalloc
from collections import Counter
from importlib import import_module

import numpy as np
import pytest
import torch
from PIL import Image

from mogao.kernels import fingerprint
from mogao.training.cache import PictureCache
from mogao.training.data import CropSampler, picture_set
from mogao.training.recipe import Sampling

CPU = torch.device("cpu")


def negative(picture, path=None):
    return (255 - picture * 255).round().byte()


def crops(tmp_path, folders, seed=0, **sampling):
    cache = PictureCache(tmp_path / "cache", negative)
    return CropSampler(
        picture_set(folders, 0).training, Sampling(**{"crop": 16, "sides": [16]} | sampling), (seed,), cache
    )


def grays(folder, levels):
    folder.mkdir()
    for level in levels:
        Image.new("L", (20, 24), level).save(folder / f"{level}.png")
    return folder


def levels(source, count):
    return (source.take(range(count), CPU)[0][:, 0, 0, 0] * 255).round().int().tolist()


def test_each_epoch_shows_each_picture_once(tmp_path):
    folders = [grays(tmp_path / "a", range(12))]
    assert levels(crops(tmp_path, folders, order="sequential"), 24) == [*range(12)] * 2
    shuffled = levels(crops(tmp_path, folders), 24)
    assert sorted(shuffled[:12]) == sorted(shuffled[12:]) == [*range(12)]
    assert shuffled[:12] != shuffled[12:] and shuffled != levels(crops(tmp_path, folders, seed=1), 24)


def test_folders_are_drawn_from_equally_whatever_their_size(tmp_path):
    one, many = grays(tmp_path / "a", [200]), grays(tmp_path / "b", range(9))
    assert Counter(levels(crops(tmp_path, [one, many]), 30))[200] == 15
    assert Counter(levels(crops(tmp_path, [one, many, many]), 30))[200] == 10


def test_held_out_pictures_are_never_trained_on(tmp_path):
    pictures = picture_set([grays(tmp_path / "a", range(20))], 0.1)
    (training,), (validation,) = pictures.training, pictures.validation
    assert len(validation) == 2 and sorted(training + validation) == sorted((tmp_path / "a").iterdir())


def test_a_crop_depends_only_on_its_number_and_its_extras_move_with_it(data):
    rgb, extra = crops(data, [data / "photos"], sides=[16, 30]).take(range(20), CPU)
    torch.testing.assert_close(extra, 1 - rgb)
    assert torch.equal(crops(data, [data / "photos"], sides=[16, 30]).take([17, 3], CPU)[0], rgb[[17, 3]])


@pytest.mark.parametrize("mode", ["RGBA", "CMYK", "I;16", "turned"])
def test_ordinary_files_give_their_upright_rgb(tmp_path, mode):
    gray = np.repeat(np.array([[40] * 8 + [220] * 8], np.uint8), 16, 0)
    picture, exif = Image.fromarray(gray), Image.Exif()
    if mode == "turned":
        picture, exif[274] = picture.rotate(180), 3
    else:
        picture = Image.fromarray(gray.astype(np.uint16) * 257) if mode == "I;16" else picture.convert("RGB")
    (picture.convert(mode) if mode in ("RGBA", "CMYK") else picture).save(tmp_path / "a[1].TIF", exif=exif)
    rgb = PictureCache(tmp_path / "cache", negative).stack(tmp_path / "a[1].TIF", 16)[:3]
    assert np.abs(rgb - gray.astype(int)).max() <= (40 if mode == "CMYK" else 0)  # ink has no one RGB


def test_the_cache_prepares_once_and_never_serves_a_stale_or_cut_entry(data):
    calls, path = [], data / "photos/0.png"

    def stack():
        return np.array(PictureCache(data / "cache", lambda x, _: calls.append(1) or negative(x)).stack(path, 16))

    first = stack()
    assert np.array_equal(stack(), first) and len(calls) == 1
    (entry,) = (data / "cache").glob("*/*")
    for length in (100, 5, 0):
        entry.write_bytes(entry.read_bytes()[:length])
        assert np.array_equal(stack(), first)
    assert len(calls) == 4
    path.write_bytes((data / "photos/1.png").read_bytes())
    assert not np.array_equal(stack(), first)


def test_an_edit_to_what_prepare_imports_makes_new_entries(data, monkeypatch):
    (package := data / "edited_targets").mkdir()
    (package / "__init__.py").touch()
    (package / "draft.py").write_text(
        "from edited_targets.constants import LEVEL\n"
        "def prepare(picture, path): return picture[:1].clone().fill_(LEVEL).byte()"
    )
    monkeypatch.syspath_prepend(data)
    for level in (7, 200):
        (package / "constants.py").write_text(f"LEVEL = {level}")
        with monkeypatch.context() as new_process:
            new_process.setattr(fingerprint, "_read", fingerprint._read.__wrapped__)
            cache = PictureCache(data / "cache", import_module("edited_targets.draft").prepare)
        assert (cache.stack(data / "photos/0.png", 16)[3] == level).all()
        for name in ("", ".draft", ".constants"):
            del sys.modules[f"edited_targets{name}"]


def test_pictures_are_not_kept_in_memory(tmp_path):
    source = crops(tmp_path, [grays(tmp_path / "a", range(40))], sides=[256])
    source.take([0], CPU)
    tracemalloc.start()
    source.take(range(80), CPU)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 3 * 256 * 256 * 3
