"""Layers, curves and print sizes, read back by psd-tools' compositor, Pillow and Chromium."""

import io
import json
import re
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageCms
from playwright.sync_api import sync_playwright
from psd_tools import PSDImage
from skimage import color

import mogao
from mogao.cli.app import run
from mogao.media import rgb_spaces, vips
from mogao.media.pictures import open_picture
from mogao.media.provenance import read_record

ROOT = Path(__file__).parents[2]
INKS = "1d1d1b,c0392b,f4ecd8"
HOSTILE = "]]></metadata><script>alert('飞天')</script> & \"--><image href='x'/>"


@pytest.fixture(scope="module")
def stylizer():
    return mogao.Stylizer()


@pytest.fixture
def paint(stylizer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photo = Image.open(ROOT / "samples/astronaut.jpg").crop((100, 0, 356, 192))
    y, x = np.mgrid[:192, :256]
    disc = Image.fromarray((255 * (70 - np.hypot(x - 125, y - 110)).clip(0, 1)).astype(np.uint8))
    photo.save("photo.png"), disc.save("disc.png"), Image.merge("RGBA", [*photo.split(), disc]).save("cut-out.png")
    Image.open(ROOT / "samples/coffee.jpg").resize(photo.size).save("cup.png")
    photo.save("wide.png", icc_profile=rgb_spaces.icc_profile("Wide", rgb_spaces.ADOBE_RGB, rgb_spaces.ADOBE_GAMMA))

    def paint(output, source="photo.png", **options):
        mogao.paint_file(source, output, stylizer=stylizer, **options)
        return output

    return paint


@pytest.fixture(scope="module")
def browse():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()

        def browse(path, size):
            page.set_viewport_size({"width": size[0], "height": size[1]})
            page.goto(Path(path).resolve().as_uri())
            return Image.open(io.BytesIO(page.screenshot()))

        yield browse


def difference(*pictures):
    """The mean ΔE2000 of two pictures on white."""
    one, other = (color.rgb2lab(color.rgba2rgb(np.array(picture.convert("RGBA")))) for picture in pictures)
    return color.deltaE_ciede2000(one, other).mean()


def groups(path):
    return {group.get("id"): group for group in ElementTree.parse(path).iterfind("{*}g")}


@pytest.mark.parametrize(
    ("options", "shows_photo"),
    [
        ({"wear": 1, "size": 300}, False),
        ({"palette": INKS, "source": "wide.png", "size": 100}, False),
        ({"source": "cut-out.png", "strength": 0.6}, True),
        ({"source": "cup.png", "mask": "disc.png", "ground": "a03020"}, False),
        ({"regions": [("line", "disc.png"), ("vangogh", np.tri(192, 256))]}, True),
    ],
)
def test_the_layers_composite_to_the_flat_picture(paint, monkeypatch, options, shows_photo):
    monkeypatch.setattr(vips, "STRIP_PIXELS", 30_000)
    flat, document = Image.open(paint("a.png", **options)), PSDImage.open(paint("a.psd", **options))
    assert [layer.name for layer in document] == ["Ground", "Pigment", "Line", "Wear", *["Photo"] * shows_photo]
    assert difference(document.composite(force=True, apply_icc=False), flat) < 1
    assert difference(mogao.stylize("a.psd", strength=0), mogao.stylize("a.png", strength=0)) < 0.1
    with Image.open("a.psd") as second:
        assert [layer[0] for layer in second.layers] == [layer.name for layer in document]
        second.seek(len(document))
        assert np.array_equal(second, document[-1].topil(apply_icc=False))
        assert second.info["icc_profile"] == flat.info["icc_profile"]


def test_each_layer_holds_its_own_part(paint):
    options = {"source": "cut-out.png", "ground": "a03020"}
    document = PSDImage.open(paint("a.psb", wear=1, **options))
    ground, pigment, line, wear = (np.array(layer.topil(apply_icc=False).convert("RGBA")) for layer in document)
    assert (ground == [0xA0, 0x30, 0x20, 255]).all() and pigment[0, 0, 3] == 0 and pigment[110, 125, 3] == 255
    assert 0.005 < (line[..., 3] > 128).mean() < 0.3 and wear[..., 3].mean() > 5
    fresh = document.composite(force=True, apply_icc=False, layer_filter=lambda layer: layer.name != "Wear")
    assert difference(fresh, Image.open(paint("a.png", wear=0, **options))) < 0.5


@pytest.mark.parametrize(
    ("options", "within"),
    [
        ({}, 6),
        ({"palette": INKS}, 2),
        ({"source": "cut-out.png"}, 2),
        ({"source": "cup.png", "mask": "disc.png", "ground": "a03020"}, 2),
        ({"regions": [("line", None), ("ukiyoe", "disc.png")]}, 3),
    ],
)
def test_a_browser_draws_the_curves_as_the_unworn_picture(paint, browse, options, within):
    flat = Image.open(paint("a.png", wear=0, **options))
    assert difference(browse(paint("a.svg", **options), flat.size), flat) < within
    found = groups("a.svg")
    assert "line" in found and {shape.tag.partition("}")[2] for one in found.values() for shape in one} == {"path"}
    assert ("ground-a03020" in found) == ("ground" in options)
    if "palette" in options:
        assert list(found) == [*(f"pigment-{ink}" for ink in INKS.split(",")[::-1]), "line"]


def test_a_halo_is_among_the_grounds_shapes(paint, browse):
    options = {"ground": "a03020", "halo": True}
    flat = Image.open(paint("a.png", wear=0, **options))
    assert difference(browse(paint("a.svg", **options), flat.size), flat) < 4
    assert sum(name.startswith("ground") for name in groups("a.svg")) >= 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o a.svg --strength 0.5", "shows the photo"),
        ("-o a.svg --mask disc.png", "photo would show"),
        ("-o a.psd --size 31000", "30,000 pixels a side"),
        ("-o a.psd --paper A0 --dpi 600", "write a .psb"),
        ("-o a.psd --pyramid", "must end in .tif"),
        ("-o a.eps", ".psd, .psb, .svg"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_in_one_line(paint, capsys, arguments, cause):
    before = set(Path().iterdir())
    assert run(["stylize", "photo.png", *arguments.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and set(Path().iterdir()) == before


def test_words_from_the_input_stay_text_and_its_name_is_not_written(paint):
    exif, source = Image.Exif(), "<b>private&.jpg"
    exif[0x8298] = HOSTILE.encode()
    Image.open("photo.png").save(source, exif=exif)
    with pytest.warns(UserWarning, match="no wear"):
        svg = ElementTree.parse(paint("a.svg", source, style="line", wear=0.5, seed=7))
    xmp = {key: data for key, _, data in Image.open(paint("a.psd", source, style="line", seed=7)).resources}[1060]
    for tree in svg, ElementTree.fromstring(xmp):
        assert tree.findtext(".//{*}rights//{*}li") == HOSTILE and tree.find(".//{*}script") is None
        assert json.loads(tree.findtext(".//{*}Record"))["settings"]["seed"] == 7
    assert not any(b"private" in Path(name).read_bytes() for name in ("a.svg", "a.psd"))


@pytest.mark.parametrize("ending", ["jpg", "png", "tif", "webp", "avif", "psd"])
def test_a_print_is_tagged_with_its_resolution_and_profile(paint, ending):
    picture = open_picture(paint(f"a.{ending}", paper="A6", dpi=50, strength=0))
    assert picture.size == (276, 207) and picture.dpi == pytest.approx((50, 50), abs=0.1)
    profile = ImageCms.ImageCmsProfile(io.BytesIO(Image.open(f"a.{ending}").info["icc_profile"]))
    assert "sRGB" in ImageCms.getProfileDescription(profile)


def test_a_printed_length_is_at_300_dpi_and_an_svg_has_it_in_millimetres(paint):
    assert Image.open(paint("a.jpg", size="1in", strength=0)).info["dpi"] == (300, 300)
    svg = ElementTree.parse(paint("a.svg", size="420mm", dpi=10, style="line")).getroot()
    assert float(svg.get("width").removesuffix("mm")) == pytest.approx(420, abs=25.4 / 10 / 2)


def test_in_a_folder_each_picture_has_the_wall_that_its_record_names(paint, stylizer):
    Path("in").mkdir()
    for name in "a.png", "飞天.png":
        shutil.copy("photo.png", Path("in", name))
    one, other = mogao.paint_folder("in", "out", stylizer=stylizer).painted
    seeds = [read_record(path)["settings"]["seed"] for path in (one, other)]
    assert seeds[0] != seeds[1] and Image.open(one).tobytes() != Image.open(other).tobytes()
    assert difference(Image.open(paint("alone.png", seed=seeds[1])), Image.open(other)) < 0.01
    assert mogao.paint_folder("in", "out", stylizer=stylizer).skipped == [one, other]
    again = mogao.paint_folder("in", "out", stylizer=stylizer, seed=3, strength=0).painted
    assert [read_record(path)["settings"]["seed"] for path in again] == [3, 3]


def test_the_walk_throughs_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("samples").symlink_to(ROOT / "samples")
    for command in re.findall(r"^mogao (stylize samples/.*)", (ROOT / "docs/design.md").read_text(), re.MULTILINE):
        assert run([*shlex.split(command, comments=True), "--dpi", "20"]) == 0
    assert [layer.name for layer in PSDImage.open("portrait.psd")] == ["Ground", "Pigment", "Line", "Wear"]
    with Image.open("poster.tif") as poster:
        assert max(poster.width / 594, poster.height / 420) * 25.4 == pytest.approx(poster.info["dpi"][0], rel=0.01)
    assert {group.get("fill") for group in groups("tote.svg").values()} == {"#14213d", "#e76f51", "#e9c46a", "#fdf6e3"}
