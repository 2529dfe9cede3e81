import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from mogao import MogaoError
from mogao.media.arrays import as_picture
from mogao.media.pictures import open_picture


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def write_pages(path, *pages):
    with tifffile.TiffWriter(path) as tiff:
        for pixels, options in pages:
            tiff.write(pixels, metadata=None, **options)


def overwrite_tags(path, **values):
    with tifffile.TiffFile(path, mode="r+b") as tiff:
        for name, value in values.items():
            tiff.pages[0].tags[name].overwrite(value)


@pytest.mark.parametrize("extras", [[0], [0, 0], [0, 2], [2, 0]])
@pytest.mark.parametrize("photometric", ["minisblack", "rgb", "separated"])
@pytest.mark.parametrize(("dtype", "planes"), [(np.uint8, "contig"), (np.uint16, "separate")])
def test_only_a_channel_marked_as_alpha_is_alpha(path, noise, read, extras, photometric, dtype, planes):
    planes = "contig" if photometric == "minisblack" else planes
    rgb = noise(20, 30, 3, dtype=dtype)
    more = [np.roll(rgb[..., 0], place + 1) for place in range(len(extras))]
    color = {"minisblack": [rgb[..., 0]], "rgb": [rgb], "separated": [~rgb, rgb[..., 0] * 0]}[photometric]
    stored = np.dstack([*color, *more])
    stored = np.moveaxis(stored, 2, 0) if planes == "separate" else stored
    tifffile.imwrite(path, stored, photometric=photometric, extrasamples=extras, planarconfig=planes)
    alpha = [more[extras.index(2)]] if 2 in extras else []
    assert np.array_equal(read(path), np.dstack([rgb[..., [0, 0, 0]] if photometric == "minisblack" else rgb, *alpha]))


@pytest.mark.parametrize(("photometric", "extras"), [("minisblack", [2]), ("cielab", [])])
def test_planes_that_libvips_would_misread_are_refused(path, noise, photometric, extras):
    planes = noise(3 - len(extras), 20, 30)
    tifffile.imwrite(path, planes, photometric=photometric, extrasamples=extras, planarconfig="separate")
    with pytest.raises(MogaoError, match="no decoder for its layout"):
        open_picture(path)


def test_photoshop_layers_are_passed_over(path, scene, read):
    tifffile.imwrite(path, scene, extratags=[(37724, 7, 40_000_000, bytes(40_000_000), True)])
    assert np.array_equal(read(path), scene)
    assert open_picture(path).rights.copyright == ""


def test_one_huge_strip(path):
    pixels = np.full((4400, 4400, 3), 77, np.uint8)
    tifffile.imwrite(path, pixels, rowsperstrip=4400, compression="zlib", compressionargs={"level": 0})
    assert (open_picture(path).reduced(8, 8) == 77).all()


@pytest.mark.parametrize(
    ("side", "options", "limit"),
    [
        (200_000, {}, "10 gigapixels"),
        (90_000, {"planarconfig": "separate"}, "2 GB"),
        (20_000, {"photometric": "cielab"}, "250 megapixels"),
    ],
)
def test_limits_are_judged_from_the_header(path, side, options, limit):
    tifffile.imwrite(path, np.zeros((3, 3, 3), np.uint8), metadata=None, **{"photometric": "rgb", **options})
    overwrite_tags(path, ImageWidth=side, ImageLength=side, RowsPerStrip=side)
    with pytest.raises(MogaoError, match=f"over the limit of {limit}"):
        open_picture(path)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.filterwarnings("error")
def test_a_flagged_thumbnail_is_no_page(path, scene, read, order):
    write_pages(path, *[(scene, {}), (scene[:50, :20], {"subfiletype": 1})][::order])
    assert np.array_equal(read(path), scene)


def test_a_real_smaller_page_is_never_dropped_in_silence(path, scene, read):
    write_pages(path, (scene, {}), (scene[:50, :20], {}))
    with pytest.raises(MogaoError, match="several pages"):
        open_picture(path)
    write_pages(path, (scene, {}), (scene[:20, :30], {}))  # It might be a level of a pyramid.
    with pytest.warns(UserWarning, match="holds 2 pictures, and only the main one is read"):
        assert np.array_equal(read(path), scene)


@pytest.mark.parametrize("name", ["a.dng", "a.NEF", "a.cr3", "renamed.tif"])
def test_a_raw_file_is_refused_by_name(tmp_path, scene, name):
    thumbnail = {"subfiletype": 1, "subifds": 1, "extratags": [(50706, "B", 4, (1, 4, 0, 0), True)]}
    write_pages(tmp_path / name, (scene, thumbnail), (np.zeros((120, 180), np.uint16), {"photometric": "cfa"}))
    with pytest.raises(MogaoError, match=f"{name}: it is a camera's raw file"):
        open_picture(tmp_path / name)


@pytest.mark.parametrize("tile", [None, (32, 32)])
@pytest.mark.parametrize(("code", "name"), [(34925, "LZMA"), (50000, "ZSTD"), (34712, "JPEG2000"), (6, "OJPEG")])
def test_a_compression_that_cannot_be_read_is_named(path, scene, tile, code, name):
    tifffile.imwrite(path, scene, compression="lzma", tile=tile)
    overwrite_tags(path, Compression=code)
    with pytest.raises(MogaoError, match=f"no decoder for its compression, {name}"):
        open_picture(path)


@pytest.mark.parametrize("tile", [None, (32, 32)])
def test_lost_data_is_refused_and_an_unknown_tag_is_not(path, noise, read, tile):
    pixels = noise(64, 64, 3)
    tifffile.imwrite(path, pixels, compression="zlib", tile=tile, extratags=[(65000, "s", 0, "private", True)])
    assert np.array_equal(read(path), pixels)
    data = path.read_bytes()
    for damaged in data[:-4000], data[:-4000] + bytes(4000):
        path.write_bytes(damaged)
        with pytest.raises(MogaoError, match="cut off or damaged"):
            read(path)


@pytest.mark.parametrize("kind", ["large tiles", "tiled planes", "YCbCr", "big-endian BigTIFF"])
def test_other_layouts(path, scene, read, kind):
    pixels, options = {
        "large tiles": (scene, {"tile": (512, 512)}),
        "tiled planes": (np.moveaxis(scene, 2, 0), {"tile": (32, 32), "planarconfig": "separate"}),
        "YCbCr": (np.asarray(Image.fromarray(scene).convert("YCbCr")), {"photometric": "ycbcr"}),
        "big-endian BigTIFF": (scene, {"bigtiff": True, "byteorder": ">"}),
    }[kind]
    tags = [(274, "H", 1, 8, True), (33432, "s", 0, "© 敦煌".encode(), True)]
    tifffile.imwrite(path, pixels, resolution=(300, 300), extratags=tags, **{"photometric": "rgb", **options})
    assert np.abs(read(path).astype(int) - np.rot90(scene)).max() <= (3 if kind == "YCbCr" else 0)
    assert (open_picture(path).rights.copyright, open_picture(path).dpi) == ("© 敦煌", pytest.approx((300, 300)))


@pytest.mark.parametrize("has_alpha", [False, True])
@pytest.mark.parametrize("bits", [8, 16])
def test_the_white_of_lab_is_d50(path, read, bits, has_alpha):
    white, step = 2**bits - 1, 2 ** (bits - 8)
    lab = np.array([[[0.4 * white, 15 * step, -55 * step, 0.6 * white], [white, 0, 0, white]]]).round().astype(int)
    stored = lab[..., : 3 + has_alpha].astype(f"u{bits // 8}")
    tifffile.imwrite(path, stored, photometric="cielab", planarconfig="contig", extrasamples=[2] * has_alpha)
    expected = np.array([[[63, 89, 185, 153], [255] * 4]])[..., : 3 + has_alpha]
    assert open_picture(path).bits == bits
    assert np.abs(read(path) * (255 / white) - expected).max() <= 1
    if (bits, has_alpha) == (8, False):
        assert np.array_equal(as_picture(Image.open(path)).reduced(2, 1), read(path))


def test_a_file_with_no_page_is_damaged(path):
    path.write_bytes(b"II*\0" + struct.pack("<I", 0) + bytes(100))
    with pytest.raises(MogaoError, match=r"^cannot read"):
        open_picture(path)
