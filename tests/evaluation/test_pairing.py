from pathlib import Path

import pytest
from PIL import Image

from mogao.evaluation.pairing import find_pairs
from mogao.evaluation.samples import open_folder


@pytest.fixture
def paired(tmp_path):
    def paired(photos, styles, outputs, most=None, all_pairs=False):
        for folder, stems in {"photos": photos, "styles": styles, "outputs": outputs}.items():
            (tmp_path / folder).mkdir()
            for stem in stems.split():
                Image.new("RGB", (4, 4)).save(tmp_path / folder / f"{stem}.png")
        found = find_pairs(tmp_path / "photos", open_folder(tmp_path / "styles"), tmp_path / "outputs", most, all_pairs)
        return [" ".join(Path(picture.name).stem for picture in pair.values()) for pair in found]

    return paired


@pytest.mark.parametrize(
    ("photos", "outputs", "expected"),
    [
        ("cat cat_big", "cat_out cat_big_out", ["cat cat_out", "cat_big cat_big_out"]),
        ("1 2", "0 1", ["1 0", "2 1"]),
        ("2 10", "a b", ["2 a", "10 b"]),
    ],
)
def test_outputs_go_by_name_where_every_name_fits_and_otherwise_by_order(paired, photos, outputs, expected):
    assert paired(photos, "s", outputs) == expected


def test_all_pairs_go_by_both_names(paired):
    pairs = paired("cat cat_big", "oil old_oil", "cat_oil cat_old_oil cat_big_oil cat_big_old_oil", all_pairs=True)
    assert len(pairs) == 4 and all(output == f"{photo}_{style}" for photo, style, output in map(str.split, pairs))


def test_all_pairs_with_other_names_go_photo_by_photo(paired):
    assert paired("a b", "x y z", "0 1 2 3 4 5", 3, all_pairs=True) == ["a x 0", "a z 2", "b y 4"]
