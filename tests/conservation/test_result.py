import base64
import hashlib
import html
import io
import re
import struct

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms
from skimage.color import rgb2lab

from mogao import MogaoError, Recolorer, recolor
from mogao.color.cube import read_cube
from mogao.color.lut import identity, look_up
from mogao.media import vips
from mogao.media.provenance import read_record


def save(path, rgb, profile=None):
    """The numbers as they are, in 16 bits, tagged with one of libvips' profiles."""
    image = pyvips.Image.new_from_array(np.rint(rgb * 65535).astype(np.uint16)).copy(interpretation="rgb16")
    image.write_to_file(str(path), **{"profile": profile} if profile else {})
    return path


def load(path):
    return pyvips.Image.new_from_file(str(path))


def convert(rgb, source, target):
    image = pyvips.Image.new_from_array(np.rint(rgb * 65535).astype(np.uint16)).copy(interpretation="rgb16")
    return image.icc_transform(target, input_profile=source, depth=16).numpy() / 65535


def test_a_wide_16_bit_scan_keeps_its_depth_its_profile_and_colors_beyond_srgb(tmp_path, truth):
    picture = truth.copy()
    picture[:16] = (0.1, 0.7, 0.3)
    assert np.abs(convert(convert(picture, "p3", "srgb"), "srgb", "p3") - picture).max() > 0.1
    source = save(tmp_path / "in.tif", picture, "p3")
    Recolorer(source, pins="3e548c=3050a0")().save(tmp_path / "out.tif")
    out = load(tmp_path / "out.tif")
    assert out.get("icc-profile-data") == load(source).get("icc-profile-data")
    assert len(np.unique(out.numpy())) > 10_000
    np.testing.assert_allclose(out.numpy()[:16] / 65535, picture[:16], atol=0.02)


def test_a_scan_in_another_space_gives_the_same_colors(tmp_path, faded, reference, error):
    Recolorer(save(tmp_path / "in.tif", convert(faded, "srgb", "p3"), "p3"), reference)().save(tmp_path / "out.tif")
    assert error(convert(load(tmp_path / "out.tif").numpy() / 65535, "p3", "srgb"), recolor(faded, reference)) < 0.5


def scanned(rgb):
    """sRGB from a scanner's numbers, with unequal curves, and crosstalk that no matrix describes."""
    bent = rgb ** [1.15, 1.0, 0.9]
    return bent + 0.2 * bent * (1 - bent) * (np.roll(rgb, 1, axis=-1) - rgb)


def scanner_profile():
    """An input profile with only a table from RGB to CIELAB, as IT8 software makes it."""
    d50 = np.array(
        [[0.4360747, 0.3850649, 0.1430804], [0.2225045, 0.7168786, 0.0606169], [0.0139322, 0.0971045, 0.7141733]]
    )
    rgb = scanned(identity(17).reshape(-1, 3))
    ratios = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92) @ d50.T / d50.sum(axis=1)
    x, y, z = np.where(ratios > 216 / 24389, np.cbrt(ratios), ratios * 841 / 108 + 4 / 29).T
    lab = np.stack([(116 * y - 16) * 652.8, (500 * (x - y) + 128) * 256, (200 * (y - z) + 128) * 256], axis=1)
    straight = struct.pack(">6H", *[0, 65535] * 3)
    table = struct.pack(">4s4x4B9i2H", b"mft2", 3, 3, 17, 0, *np.eye(3, dtype=int).ravel() * 65536, 2, 2)
    table += straight + lab.round().clip(0, 65535).astype(">u2").tobytes() + straight
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x3i48x", 144 + len(table), 0x2400000, b"scnr", b"RGB ", b"Lab ", b"acsp", 63190, 65536, 54061
    )
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


def test_a_scanners_input_only_profile_is_kept_and_the_lut_fits_the_scans_numbers(tmp_path, faded, reference, error):
    numbers, profile = np.rint(faded * 255).astype(np.uint8), scanner_profile()
    Image.fromarray(numbers).save(scan := tmp_path / "scan.tif", icc_profile=profile)
    assert error(scanned(faded), faded) > 3
    recoloring = Recolorer(scan, reference)()
    recoloring.save(tmp_path / "out.tif")
    recoloring.save_luts(tmp_path / "wall.cube")
    with Image.open(tmp_path / "out.tif") as out:
        assert out.info["icc_profile"] == profile
        np.testing.assert_array_equal(out, look_up(read_cube(tmp_path / "wall.cube")[0], numbers))
        shown = ImageCms.profileToProfile(out, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
    assert error(shown, recolor(scanned(numbers / 255), reference)) < 1.5


def test_a_lut_for_srgb_takes_a_scanners_colors_to_srgb_first(tmp_path, faded, reference, error):
    numbers = np.rint(faded * 255).astype(np.uint8)
    Image.fromarray(numbers).save(tmp_path / "scan.tif", icc_profile=scanner_profile())
    recoloring = Recolorer(scanned(numbers / 255), reference)()
    Recolorer(tmp_path / "scan.tif", lut=recoloring.save_luts(tmp_path / "srgb.cube")[0])().save(tmp_path / "out.tif")
    with Image.open(tmp_path / "out.tif") as out:
        assert "sRGB" in ImageCms.getProfileDescription(io.BytesIO(out.info["icc_profile"]))
        assert error(out, recoloring.preview()) < 1


def test_thin_strips_give_the_same_pixels(monkeypatch, faded, reference):
    recoloring = Recolorer(faded, reference, mask=np.linspace(0, 1, 48 * 64).reshape(48, 64))()
    [(_, whole)] = recoloring.strips()
    monkeypatch.setattr(vips, "STRIP_PIXELS", 700)
    strips = [strip for _, strip in recoloring.strips()]
    assert len(strips) > 10
    np.testing.assert_array_equal(np.vstack(strips), whole)


def test_a_saved_lut_repeats_the_result_and_knows_its_space(tmp_path, faded, reference):
    Recolorer(faded, reference)(hue=0.5).save_luts(tmp_path / "a.cube")
    np.testing.assert_array_equal(recolor(faded, lut=tmp_path / "a.cube"), recolor(faded, reference, hue=0.5))
    with pytest.raises(MogaoError, match="another colour space"):
        recolor(save(tmp_path / "p3.tif", faded, "p3"), lut=tmp_path / "a.cube")


def test_the_record_has_hashes_and_settings_and_no_path(tmp_path, faded, reference):
    inputs = save(tmp_path / "secret-wall.tif", faded), save(tmp_path / "secret-copy.tif", reference)
    recoloring = Recolorer(*inputs)(strength=0.75)
    recoloring.save(tmp_path / "out.jpg")
    xmp = Image.open(tmp_path / "out.jpg").info["xmp"].decode()
    hashes = [hashlib.sha256(path.read_bytes()).hexdigest() for path in inputs]
    for words in "digitalsourcetype/algorithmicallyEnhanced", "computed hypothesis", '"strength": 0.75', *hashes:
        assert words in xmp
    assert b"secret" not in (tmp_path / "out.jpg").read_bytes()
    for path in inputs:
        with pytest.raises(MogaoError, match="overwrite the input"):
            recoloring.save(path)


def test_the_report_stands_alone_and_marks_the_pigment_that_the_reference_lacks(tmp_path, truth):
    picture = truth.copy()
    picture[:24] = (0.55, 0.2, 0.65)
    page = Recolorer(save(tmp_path / "<b>wall.png", picture), truth)().report()
    assert "&lt;b&gt;wall.png" in page
    assert not re.search(rf"https?:|<b>wall|{re.escape(str(tmp_path))}", page)
    assert re.findall(r'class="palette"><b>(\w+)', page) == ["Now", "Recoloured", "Reference"]
    pictures = [Image.open(io.BytesIO(base64.b64decode(data))) for data in re.findall('base64,([^"]+)', page)]
    before, _, _, evidence = map(np.asarray, pictures)
    assert np.abs(before - picture * 255).mean() < 3
    flagged = evidence[..., 1] < 50
    assert flagged[:24].all()
    assert flagged[24:].mean() < 0.01


def test_the_report_names_each_source_beside_its_hash_and_keeps_remarks_as_text(tmp_path, faded, reference):
    left = np.indices(faded.shape)[1] < 64
    scan, copy, mask, losses = (
        save(tmp_path / f"{name}.tif", pixels)
        for name, pixels in [("wall", faded), ("copy", reference), ("robe", left), ("lost", ~left)]
    )
    remarks = {"author": "李 <b>", "note": "--> ]]> <script>\n& XRF"}
    recoloring = Recolorer(scan, copy, mask=mask, losses=losses)(**remarks)
    page = recoloring.report()
    for path in scan, copy, mask, losses:
        assert f"<td>{path.name}<td><code>{hashlib.sha256(path.read_bytes()).hexdigest()}" in page
    assert all(html.escape(words) in page and words not in page for words in remarks.values())
    assert "Blue marks the 50.0%" in page
    recoloring.save(tmp_path / "out.jpg")
    assert read_record(tmp_path / "out.jpg").items() >= remarks.items()
    with pytest.raises(MogaoError, match="overwrite the input"):
        recoloring.save(losses)


def test_the_report_gives_cielab_at_each_pin(truth):
    recoloring = Recolorer(truth, pins="b24830=c85020")()
    numbers = re.findall(r"<td>(-?[\d.]+), (-?[\d.]+), (-?[\d.]+)", recoloring.report())
    now, was = np.array([[0xB2, 0x48, 0x30], [0xC8, 0x50, 0x20]], np.uint8)
    expected = rgb2lab(np.array([now, was, look_up(recoloring.tables[0].table, now[None])[0]]))
    np.testing.assert_allclose(np.array(numbers, float), expected, atol=0.4)


def test_the_report_shows_other_hypotheses_for_the_same_scan_only(tmp_path, truth, faded):
    recolorer = Recolorer(truth)
    red, green, blue = (recolorer(f"b24830={was}", note=f"It was {was}.") for was in ("c85020", "a06030", "a04850"))
    blue.save(tmp_path / "blue.png")
    page = red.report(compare=[green, tmp_path / "blue.png"])
    figures = re.findall(r'<figure>\s*<img src="[^,]+,([^"]+)".*?Note: ([^<]+)', page, re.S)
    for (data, note), one in zip(figures, (red, green, blue), strict=True):
        assert note == one.remarks["note"]
        shown = np.asarray(Image.open(io.BytesIO(base64.b64decode(data))), int)
        reds = truth[..., 0] > 2 * truth[..., 1]
        np.testing.assert_allclose(shown[reds].mean(axis=0), one.preview()[reds].mean(axis=0), atol=3)
    with (tmp_path / "blue.png").open("ab") as file:
        file.write(b"edited")
    assert "has been changed since" in red.report(tmp_path / "blue.png")
    with pytest.raises(MogaoError, match="did not make it from"):
        red.report(Recolorer(faded, truth)())
