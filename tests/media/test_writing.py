import os
import resource
import threading
from xml.etree import ElementTree

import numpy as np
import pytest
import pyvips
from PIL import Image, PngImagePlugin

from mogao import MogaoError
from mogao.media import provenance, writing
from mogao.media.arrays import as_picture, join
from mogao.media.pictures import open_picture
from mogao.media.writing import write_picture

SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".avif"]
NOTICE = "© 敦煌 <Academy> & (friends), " + "all rights reserved " * 20 + "."


def copy(source, path, **options):
    picture = as_picture(source)
    write_picture(path, picture.strips(), picture, **options)
    return path


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(1, 1, 3), (128, 5, 4), (129, 31, 3), (700, 3, 4), (2, 900, 3)])
def test_lossless_formats_give_back_every_value(tmp_path, noise, thin_strips, suffix, dtype, shape):
    pixels = noise(*shape, dtype=dtype)
    assert np.array_equal(pyvips.Image.new_from_file(str(copy(pixels, tmp_path / f"a{suffix}"))).numpy(), pixels)


def test_jpeg_keeps_thin_coloured_lines_and_grain(tmp_path, noise):
    pixels = 180 + noise(64, 64, 1).repeat(3, axis=2) // 16
    pixels[:, 31] = (170, 30, 20)
    written = np.asarray(Image.open(copy(pixels, tmp_path / "a.jpg")), float)
    assert np.abs(written - pixels)[:, 31].mean() < 4
    assert np.corrcoef(written[:, :24, 1].ravel(), pixels[:, :24, 1].ravel())[0, 1] > 0.9


@pytest.mark.parametrize("white", [255, 65535])
def test_a_format_without_alpha_is_flattened_on_white(tmp_path, white):
    pixels = np.zeros((16, 48, 4), np.min_scalar_type(white))
    pixels[:, 16:32, 3], pixels[:, 32:, 3] = white // 2, white
    written = np.asarray(Image.open(copy(pixels, tmp_path / "a.jpg")), int)
    assert np.abs(written[8, [8, 24, 40]].T - [255, 128, 0]).max() <= 1


@pytest.mark.parametrize("suffix", [".webp", ".avif"])
def test_lossy_formats_keep_alpha(tmp_path, scene, noise, suffix):
    pixels = np.dstack([scene, noise(60, 90)])
    assert np.array_equal(np.asarray(Image.open(copy(pixels, tmp_path / f"a{suffix}")))[..., 3], pixels[..., 3])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_metadata(tmp_path, scene, wide, suffix):
    exif = Image.Exif()
    exif.update({0x8298: NOTICE.encode(), 0x013B: "Wu Daozi", 0x0112: 6, 0x0110: "SecretCamera"})
    exif[0x8825] = {1: "N", 2: (40.0, 2.0, 14.0)}
    Image.fromarray(scene).save(tmp_path / "private.jpg", exif=exif, dpi=(300, 600), icc_profile=wide.profile)
    path = copy(tmp_path / "private.jpg", tmp_path / f"a{suffix}")
    with Image.open(path) as written:
        tags = written.getexif()
        assert written.size == (60, 90)
        assert tags.get(0x0112, 1) == 1
        assert not tags.get_ifd(0x8825)
        assert written.info["icc_profile"] == wide.profile
        assert [float(tags[0x011A]), float(tags[0x011B])] == pytest.approx([600, 300], abs=0.1)
        assert open_picture(path).dpi == pytest.approx((600, 300), abs=0.1)
        assert tags[0x8298].encode("latin-1").decode() == NOTICE
        assert tags[0x013B] == "Wu Daozi"
        assert ElementTree.fromstring(written.info["xmp"]).findtext(".//{*}rights//{*}li") == NOTICE
    for private in b"SecretCamera", b"private", os.fsencode(tmp_path.name), b".mogao-":
        assert private not in path.read_bytes()


def test_an_embedded_thumbnail_is_dropped(tmp_path, scene):
    image = pyvips.Image.new_from_array(scene, interpretation="srgb").copy()
    image.set_type(pyvips.GValue.blob_type, "jpeg-thumbnail-data", image.resize(0.2).jpegsave_buffer(keep=0))
    image.jpegsave(str(tmp_path / "in.jpg"))
    assert (tmp_path / "in.jpg").read_bytes().count(b"\xff\xd8\xff") == 2
    assert copy(tmp_path / "in.jpg", tmp_path / "out.jpg").read_bytes().count(b"\xff\xd8\xff") == 1


def test_copyright_is_found_wherever_it_is_kept(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("Copyright", "Owner")
    iptc = b"\x1c\x02\x74\x00\x05Owner"
    xmp = b'<m xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:rights><Alt><li>Owner</li></Alt></dc:rights></m>'
    places = {
        "text.png": {"pnginfo": text},
        "tag.tif": {"copyright": "Owner"},
        "big.tif": {"copyright": "Owner", "big_tiff": True},
        "iptc.tif": {"tiffinfo": {33723: iptc}},
        "xmp.jpg": {"xmp": xmp, "exif": b"Exif\0\0damaged"},
    }
    for name, options in places.items():
        Image.new("RGB", (8, 8)).save(tmp_path / name, **options)
        assert open_picture(copy(tmp_path / name, tmp_path / "out.png")).rights.copyright == "Owner", name


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_record_is_read_back(tmp_path, scene, suffix):
    made = provenance.record(provenance.PAINTED, settings={"note": "</a> & 飞天", "pair": (1, 2)})
    path = copy(scene, tmp_path / f"a{suffix}", xmp=made)
    assert provenance.read_record(path) == made
    xmp = ElementTree.fromstring(Image.open(path).info["xmp"])
    assert xmp.findtext(".//{*}DigitalSourceType").endswith("/digitalsourcetype/compositeWithTrainedAlgorithmicMedia")
    assert "computed hypothesis" in xmp.findtext(".//{*}description//{*}li")
    assert provenance.read_record(copy(scene, path)) is None


def test_a_pyramid_is_tiled_and_halves_down_to_one_tile(tmp_path, noise):
    pixels = noise(300, 1101, 3)
    picture = Image.fromarray(pixels)
    picture.save(tmp_path / "in.tif", copyright="Owner")
    with Image.open(copy(tmp_path / "in.tif", tmp_path / "a.tif", pyramid=True)) as written:
        assert np.array_equal(written, pixels)
        for page, width in enumerate([1101, 550, 275, 137]):
            written.seek(page)
            assert (written.width, written.tag_v2[322]) == (width, 256)
    assert np.array_equal(join(open_picture(tmp_path / "a.tif").strips(), 300), pixels)


def test_bigtiff_is_written_only_when_needed(tmp_path, scene, monkeypatch):
    Image.fromarray(scene).save(tmp_path / "in.tif", copyright="Owner")
    assert copy(tmp_path / "in.tif", tmp_path / "a.tif").read_bytes()[2] == 42
    monkeypatch.setattr(writing, "_CLASSIC_TIFF_BYTES", scene.nbytes - 1)
    assert copy(tmp_path / "in.tif", tmp_path / "a.tif").read_bytes()[2] == 43
    with Image.open(tmp_path / "a.tif") as written:
        assert np.array_equal(written, scene)
        assert written.tag_v2[0x8298] == "Owner"


@pytest.mark.parametrize(
    ("name", "width", "pyramid", "cause"),
    [
        ("a.jpg", 65_501, False, "JPEG holds at most 65,500"),
        ("a.webp", 16_384, False, "WebP holds at most 16,383"),
        ("a.gif", 1, False, "must end in one of .jpg, .png"),
        ("a.png", 1, True, "must end in .tif"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_before_any_strip_is_made(tmp_path, scene, name, width, pyramid, cause):
    strips = (pytest.fail("a strip was asked for") for _ in range(1))
    with pytest.raises(MogaoError, match=cause):
        write_picture(tmp_path / name, strips, as_picture(scene), (width, 1), pyramid=pyramid)


@pytest.fixture
def old(tmp_path, monkeypatch, request):
    """An earlier output, which must be all that is there afterwards."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    path = tmp_path / request.param
    path.write_bytes(b"earlier")
    threads = {thread for thread in threading.enumerate() if not thread.daemon}
    yield path
    assert path.read_bytes() == b"earlier"
    assert list(tmp_path.iterdir()) == [path]
    assert {thread for thread in threading.enumerate() if not thread.daemon} == threads


OUTPUTS = [*(f"a{suffix}" for suffix in SUFFIXES), "pyramid.tif"]


@pytest.mark.parametrize("old", OUTPUTS, indirect=True)
def test_ctrl_c_halfway_leaves_nothing(old, noise):
    def strips():
        for top in range(0, 600, 100):
            yield top, noise(100, 300, 3)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_picture(old, strips(), as_picture(noise(900, 300, 3)), pyramid=old.stem == "pyramid")


@pytest.mark.parametrize("old", OUTPUTS, indirect=True)
@pytest.mark.parametrize("missing", ["half", "last byte"])
def test_a_full_disk_leaves_nothing(old, noise, thin_strips, missing):
    pixels, pyramid = noise(300, 100, 3), old.stem == "pyramid"
    trial = copy(pixels, old.with_stem("trial"), pyramid=pyramid)
    needed, limits = trial.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    trial.unlink()
    resource.setrlimit(resource.RLIMIT_FSIZE, (needed // 2 if missing == "half" else needed - 1, limits[1]))
    try:
        with pytest.raises(MogaoError) as raised:
            copy(pixels, old, pyramid=pyramid)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert str(raised.value) == f"cannot write {old}: File too large"


@pytest.mark.parametrize("old", ["a.png"], indirect=True)
def test_too_few_rows_are_not_a_picture(old, scene):
    with pytest.raises(MogaoError):
        write_picture(old, [(0, scene[:-1])], as_picture(scene))
