import numpy as np
import pytest
from psd_tools import PSDImage

from mogao import MogaoError
from mogao.media import provenance, psd
from mogao.media.arrays import as_picture


def write(path, pixels, rows):
    parts = np.split(pixels, range(rows, len(pixels), rows))
    strips = ((part[..., :3], {"Below": part[..., :3], "Above": part}) for part in parts)
    like = as_picture(pixels[..., :3])
    psd.write_psd(path, strips, like, like.size, provenance.record(provenance.PAINTED))
    return path


@pytest.mark.parametrize("suffix", [".psd", ".psb"])
@pytest.mark.parametrize("width", [1, 2, 3, 127, 128, 129, 256, 301])
def test_every_value_comes_back_however_the_strips_are_cut(tmp_path, suffix, width):
    rng = np.random.default_rng(width)
    pixels = 255 * rng.integers(0, 2, (11, width, 4), np.uint8)
    document = PSDImage.open(write(tmp_path / f"a{suffix}", pixels, rows=int(rng.integers(1, 6))))
    assert np.array_equal(document.topil(apply_icc=False), pixels[..., :3])
    assert np.array_equal(document[1].topil(apply_icc=False), pixels)


def test_a_file_that_photoshop_could_not_open_is_not_left(tmp_path, noise, monkeypatch):
    monkeypatch.setattr(psd, "_MOST_BYTES", 1000)
    with pytest.raises(MogaoError, match=r"write a \.psb"):
        write(tmp_path / "a.psd", noise(20, 20, 4), rows=7)
    assert not list(tmp_path.iterdir())
