import shutil
from pathlib import Path

import av
import numpy as np
import pytest
import pyvips
from PIL import Image

from mogao import MogaoError, Stylizer, paint_file, paint_folder
from mogao.media import provenance
from mogao.pipelines.batch import run_folder
from mogao.pipelines.files import PaintFiles


def picture(name, seed=0):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(0, 256, (32, 48, 3), np.uint8)
    if Path(name).suffix not in (".mp4", ".mov", ".webm"):
        pyvips.Image.new_from_array(pixels, interpretation="srgb").write_to_file(name)
        return
    with av.open(name, "w") as video:
        stream = video.add_stream("libvpx-vp9" if name.endswith("webm") else "libx264", 25, width=48, height=32)
        for frame in av.VideoFrame.from_ndarray(pixels), None:
            video.mux(stream.encode(frame))


@pytest.fixture(scope="module")
def stylizer():
    return Stylizer()


@pytest.fixture
def paint(stylizer, tmp_path, monkeypatch):
    """A folder run. At strength 0 the network has nothing to do, and `hue` still changes the record."""
    monkeypatch.chdir(tmp_path)

    def paint(source, output="out", overwrite=False, progress=None, **options):
        job = PaintFiles(stylizer=stylizer, strength=0, **options)
        return run_folder(job, [source], output, overwrite, progress)

    return paint


@pytest.mark.parametrize("ending", ["jpg", "png", "tif", "pyramid.tif", "webp", "avif", "mp4", "mov", "webm"])
def test_only_an_unchanged_result_of_the_same_input_is_replaced_unasked(paint, ending):
    first, second, output = f"c1/IMG.{ending}", f"c2/IMG.{ending}", Path(f"out/IMG.{ending}")
    picture(first, 1)
    picture(second, 2)
    options = {"pyramid": ending == "pyramid.tif"}
    assert paint(first, **options).painted == [output]
    assert paint(first, **options).skipped == [output]
    assert paint(first, hue=0.5, **options).painted == [output]
    result = output.read_bytes()
    assert "made from another picture" in paint(second, **options).failed[Path(second)]
    assert output.read_bytes() == result
    output.write_bytes(result + bytes(8))
    assert "may have been changed" in paint(first, **options).failed[Path(first)]
    with pytest.warns(UserWarning, match="is kept as it is"):
        assert paint(first, hue=0.5, **options).skipped == [output]
    assert output.read_bytes() == result + bytes(8)
    assert paint(second, overwrite=True, **options).painted == [output]


def test_a_retouched_result_that_kept_its_xmp_is_left_alone(paint):
    picture("in/a.jpg")
    paint("in")
    with Image.open("out/a.jpg") as result:
        result.putpixel((5, 5), (255, 0, 0))
        result.save("out/a.jpg", xmp=result.info["xmp"])
    retouched = Path("out/a.jpg").read_bytes()
    assert provenance.read_record("out/a.jpg")
    assert paint("in", hue=0.5).failed
    assert Path("out/a.jpg").read_bytes() == retouched


def test_a_result_with_a_record_but_no_checksum_is_replaced_only_when_asked(paint, monkeypatch):
    picture("in/a.png")
    with monkeypatch.context() as patch:
        patch.setattr("mogao.media.checksum.BLANK", None)
        patch.setattr("mogao.media.checksum._find", lambda file: {})
        paint("in", "in/out")
    assert paint("in", "in/out", hue=0.5).failed
    assert paint("in", "in/out", hue=0.5, overwrite=True).painted


@pytest.mark.parametrize("output", ["ph/2024", "ph/.hidden", "ph/2024/../2024", "link", "elsewhere", "links"])
def test_no_flag_replaces_an_original_in_an_input_folder(paint, output):
    originals = ["ph/a.jpg", "ph/2024/a.jpg", "ph/.hidden/a.jpg", "elsewhere/a.jpg"]
    for seed, name in enumerate(originals):
        picture(name, seed)
    Path("link").symlink_to("ph/2024")
    Path("ph/linked").symlink_to("../elsewhere")
    Path("links").mkdir()
    Path("links/a.jpg").symlink_to("../ph/.hidden/a.jpg")
    before = [Path(name).read_bytes() for name in originals]
    assert "lies in an input folder" in paint("ph", output, overwrite=True).failed[Path("ph/a.jpg")]
    assert [Path(name).read_bytes() for name in originals] == before


def test_a_file_that_appears_during_the_run_is_left_alone(paint):
    picture("in/a.png")
    assert paint("in", progress=lambda share: Path("out/a.png").write_text("mine")).failed
    assert [(path.name, path.read_text()) for path in Path("out").iterdir()] == [("a.png", "mine")]


def test_a_run_with_nothing_to_do_still_removes_dead_partial_files(paint):
    picture("in/sub/a.png")
    paint("in")
    for name in ".mogao-0123456789ab.png", ".mogao-0123456789ab-lock":
        Path("out/sub", name).touch()
    assert paint("in").skipped
    assert [path.name for path in Path("out/sub").iterdir()] == ["a.png"]


def test_a_named_file_is_replaced_also_after_a_folder_run(paint, stylizer):
    picture("in/a.png")
    assert paint_folder("in", "out", stylizer=stylizer, strength=0).painted
    shutil.copy("in/a.png", "out/a.png")
    paint_file("in/a.png", "out/a.png", stylizer=stylizer, strength=0)
    assert provenance.read_record("out/a.png")


def test_a_long_record_still_fits_in_a_jpeg(paint, monkeypatch):
    picture("in/a.jpg")
    long = provenance.record(provenance.PAINTED, input="a", regions=["0123456789abcdef" * 4] * 2000)
    monkeypatch.setattr(PaintFiles, "record", lambda self, picture: long)
    assert paint("in").painted == paint("in").skipped == [Path("out/a.jpg")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"regions": ["dunhuang"]}, "pair of a style and a mask"),
        ({"regions": []}, "no region"),
        ({"model": "."}, "either a stylizer"),
        ({"device": "cuda"}, "either a stylizer"),
    ],
)
def test_options_that_cannot_be_followed_fail_the_run(paint, options, message):
    picture("a.png")
    with pytest.raises(MogaoError, match=message):
        paint("a.png", **options)


def test_regions_may_be_any_iterable(paint):
    picture("a.png")
    assert paint("a.png", regions=[("dunhuang", "a.png")]).painted
    assert paint("a.png", regions=zip(["dunhuang"], ["a.png"], strict=True)).skipped
