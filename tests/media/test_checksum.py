import hashlib

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from mogao.media import checksum


@pytest.mark.parametrize("offset", range(0, 260, 37))
def test_the_checksum_is_that_of_the_other_bytes_and_any_change_breaks_it(tmp_path, monkeypatch, offset):
    monkeypatch.setattr(checksum, "_BLOCK", 100)
    path, body, blank = tmp_path / "a", np.random.default_rng(offset).bytes(300), checksum.BLANK.encode()
    with checksum.sealed(path) as temporary:
        temporary.write_bytes(body[:offset] + blank + body[offset:] + blank)
    whole = path.read_bytes()
    digest = hashlib.sha256(body[:offset] + blank[:-64] + body[offset:] + blank[:-64]).hexdigest()
    assert whole.count(digest.encode()) == 2
    assert checksum.is_unchanged(path)
    flips = [whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :] for place in range(0, len(whole), 7)]
    for changed in body, whole[:-1], whole + b" ", *flips:
        path.write_bytes(changed)
        assert not checksum.is_unchanged(path)


def test_a_sealed_png_has_right_crcs(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("Before", "words")
    text.add_itxt("Comment", checksum.BLANK)
    with checksum.sealed(tmp_path / "a.png") as temporary:
        Image.new("RGB", (4, 4)).save(temporary, pnginfo=text)
    with Image.open(tmp_path / "a.png") as picture:
        assert picture.info["Comment"] != checksum.BLANK
        picture.verify()
    assert checksum.is_unchanged(tmp_path / "a.png")
