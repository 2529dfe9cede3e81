import gc
import io
import json
import shlex
import struct
import time
import unicodedata
import zlib
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from threading import Event
from urllib.parse import quote, unquote
from zipfile import ZipFile

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms

from mogao.cli.app import run
from mogao.color.spaces import delta_e, srgb_to_lab
from mogao.media import vips
from mogao.media.pictures import open_picture
from mogao.studio import downloads, uploads
from mogao.studio.api import routes
from mogao.studio.work import Stylize
from mogao.styles.spec import picture_spec
from mogao.styles.style_file import save_style


class Client:
    def __init__(self, server):
        self.port, self.secret = server.port, server.secret

    def ask(self, method, path, body=None, **headers):
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content-Type": "application/json", **headers}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, path, body, {"Authorization": f"Bearer {self.secret}"} | headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        response.json = json.loads(response.body) if response.headers["Content-Type"] == "application/json" else None
        return response

    def send(self, path, name=None):
        return self.ask("POST", f"/api/uploads?name={quote(name or path.name)}", path.read_bytes())

    def key(self, path):
        return self.send(path).json["key"]

    def preview(self, order):
        response = self.ask("POST", "/api/preview", order)
        assert response.status == 200, response.body
        return pixels(response.body), json.loads(unquote(response.headers["Mogao-About"]))

    def download(self, order, part="result"):
        path = f"/api/downloads/{self.ask('POST', f'/api/downloads?part={part}', order).json['key']}"
        while not self.ask("GET", path).json["done"]:
            time.sleep(0.05)
        return self.ask("GET", f"{path}/file").body


@pytest.fixture
def client(server):
    return Client(server)


def pixels(data):
    return pyvips.Image.new_from_buffer(data, "").numpy()


def kept_files():
    gc.collect()
    return [path for path in Path("../server").rglob("*") if path.is_file()]


def sixteen_bits(name):
    ramp = np.linspace(0, 65535, 64 * 96 * 3).astype(np.uint16).reshape(3, 64, 96).transpose(1, 2, 0)
    pyvips.Image.new_from_array(ramp.copy()).copy(interpretation="rgb16").write_to_file(name)
    return Path(name)


def turned(picture):
    exif = Image.Exif()
    exif[0x0112] = 6
    return picture("IMG_01.JPG", exif=exif)


@pytest.mark.parametrize(
    ("make", "ending", "size"),
    [
        (lambda picture: picture("-飞天 a[1] $(x) 'q'.png", mode="RGBA"), "png", [96, 64]),
        (lambda picture: picture("ink.jpg", mode="CMYK"), "webp", [96, 64]),
        (lambda picture: picture("dot.jpg", size=(1, 1), mode="L", format="PNG"), "png", [1, 1]),
        (lambda picture: picture("thread.png", size=(3, 5000)), "png", [3, 5000]),
        (lambda picture: sixteen_bits("deep.tif"), "tif", [96, 64]),
        (turned, "jpg", [64, 96]),
    ],
)
def test_a_download_has_the_pixels_of_the_shown_command(client, picture, run_shown, make, ending, size):
    order = {"photo": client.key(make(picture)), "controls": {"brush": 4, "strength": 0.7}, "format": ending}
    _, about = client.preview(order)
    assert about["size"] == size
    assert np.array_equal(pixels(client.download(order)), pixels(run_shown(about["command"]).read_bytes()))


@pytest.mark.parametrize(("ending", "extra"), [("tif", None), ("cube", "wall-recolored.cube")])
def test_so_has_a_recoloring(client, picture, run_shown, ending, extra):
    order = {
        "task": "recolor",
        "photo": client.key(sixteen_bits("wall.tif")),
        "references": [client.key(picture("-fresh.png", 1))],
        "mask": {"loaded": client.key(picture("mask.png", 2, mode="L"))},
        "pins": ["5a4034=b8452a"],
        "controls": {"strength": 0.9},
        "format": ending,
    }
    written = run_shown(client.preview(order)[1]["command"])
    if extra:
        assert client.download(order) == Path(extra).read_bytes()
    else:
        assert np.array_equal(pixels(client.download(order)), pixels(written.read_bytes()))


def test_so_has_a_restoration_from_a_reference(client, picture, run_shown):
    order = {
        "task": "restore",
        "photo": client.key(sixteen_bits("wall.tif")),
        "references": [client.key(picture("-fresh.png", 1))],
        "mask": {"loaded": client.key(picture("mask.png", 2, mode="L"))},
        "format": "tif",
    }
    written = pixels(run_shown(client.preview(order)[1]["command"]).read_bytes())
    assert written.dtype == np.uint16 and np.array_equal(pixels(client.download(order)), written)


def test_the_preview_is_close_to_the_download_and_the_loupe_is_exact(client, picture, run_shown):
    order = {
        "photo": client.key(picture("photo.png", size=(900, 600))),
        "style": client.key(picture("mural.png", 1)),
        "mask": {"loaded": client.key(picture("mask.png", 2, mode="L"))},
        "controls": {"color": 0.6, "hue": 0.5, "saturation": 0.8, "value": 0.9, "brush": 2, "size": 600},
    }
    preview, about = client.preview(order)
    full = pixels(run_shown(about["command"]).read_bytes())
    assert delta_e(srgb_to_lab(preview / 255), srgb_to_lab(full / 255)).mean() < 1.5
    path = "/api/detail?left=280&top=80&width=40&height=30"
    assert np.array_equal(pixels(client.ask("POST", path, order).body), full[80:110, 280:320])
    original = pixels(client.ask("POST", f"{path}&original=true", order).body)
    assert np.array_equal(original, np.array(Image.open("photo.png"))[80:110, 280:320])
    assert pixels(client.ask("POST", f"{path}&shrink=2", order).body).shape == (15, 20, 3)


def test_the_preview_has_the_ground_of_the_download(client, picture):
    outline = np.zeros((256, 256), np.uint8)
    outline[64:, 80:180] = 255
    Image.fromarray(outline).save("subject.png")
    order = {"photo": client.key(picture("photo.png", size=(256, 256))), "controls": {"ground": "204080", "wear": 0}}
    for _ in range(2):
        assert client.preview(order)[1]["notes"][0].startswith("photo.png: no person was found")
    order["mask"] = {"loaded": client.key(Path("subject.png"))}
    preview, about = client.preview(order)
    assert not about["notes"] and np.abs(preview[:40] - np.array([0x20, 0x40, 0x80])).mean() < 4
    assert np.abs(preview.astype(int) - pixels(client.download(order))).max() <= 1


def test_a_style_file_serves_although_it_has_a_built_in_name(client, picture, run_shown):
    save_style(picture_spec(open_picture(picture("mural.png", 1))), Path("dunhuang"))
    order = {"photo": client.key(picture("photo.png")), "controls": {"brush": 4}}
    order["style"] = client.ask("POST", "/api/uploads?name=dunhuang&role=style", Path("dunhuang").read_bytes()).json[
        "key"
    ]
    command = client.preview(order)[1]["command"]
    assert np.array_equal(pixels(client.download(order)), pixels(run_shown(command).read_bytes()))
    refusal = client.ask("POST", "/api/uploads?name=notes.txt&role=style", b"some notes")
    assert "notes.txt" in refusal.json["error"] and "/" not in refusal.json["error"]


def claiming(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0" * 99)) + chunk(b"IEND", b"")


def frames(kind):
    file, first, second = io.BytesIO(), Image.new("RGB", (8, 8), "red"), Image.new("RGB", (8, 8), "blue")
    first.save(file, kind, save_all=True, append_images=[second])
    return file.getvalue()


def test_each_bad_file_is_named_with_its_cause(client, picture):
    jpeg, png = (picture(name, size=(400, 300)).read_bytes() for name in ("a.jpg", "a.png"))
    bad = {
        "empty.jpg": (b"", "empty"),
        "cut.jpg": (jpeg[: len(jpeg) // 2], "cut off"),
        "cut.png": (png[: len(png) // 2], "cut off"),
        "notes.txt": (b"some notes", "not a JPEG"),
        "phone.heic": (b"\0\0\0\x18ftypheic" + b"\0" * 99, "damaged"),
        "camera.NEF": (frames("TIFF"), "raw"),
        "pages.tif": (frames("TIFF"), "several pages"),
        "moving.gif": (frames("GIF"), "several pages"),
        "moving.webp": (frames("WEBP"), "several pages"),
        "large.png": (claiming(20_000, 20_000), "200 megapixels"),
        "huge.png": (claiming(900_000, 900_000), "limit"),
    }
    for name, (data, cause) in bad.items():
        response = client.ask("POST", f"/api/uploads?name={name}", data)
        message = response.json["error"]
        assert response.status == 400 and name in message and cause in message and "/" not in message
    assert not kept_files()
    assert client.send(Path("a.jpg")).status == 200


def test_a_profile_that_does_not_fit_is_noted_each_time(client, picture):
    lab = ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()
    for _ in range(2):
        (note,) = client.send(picture("odd.jpg", icc_profile=lab)).json["notes"]
        assert note.startswith("odd.jpg: its colour profile")


def test_a_bad_order_gets_one_line(client, picture):
    photo = client.key(picture("photo.png"))
    for order, cause in [
        ({"controls": {"strength": 2}}, "strength"),
        ({"controls": {"self": 1}}, "no control called self"),
        ({"controls": {"size": 100_000}}, "megapixels"),
        ({"mask": {"loaded": client.key(picture("tall.png", size=(9, 90)))}}, "tall.png"),
        ({"task": "recolor"}, "nothing to recolour"),
        ({"task": "restore", "controls": {"find": False}}, "nothing to fill"),
        ({"task": "restore", "controls": {"fill": "gold"}}, "fill"),
        ({"format": "exe"}, "format"),
    ]:
        response = client.ask("POST", "/api/preview", {"photo": photo, **order})
        assert response.status == 400 and cause in response.json["error"]
    assert client.ask("POST", "/api/downloads", {"photo": photo, "format": "html"}).status == 400


def test_no_request_names_a_path(client, picture):
    path = picture("photo.png").resolve()
    photo = client.send(path, "../../escaped.png").json["key"]
    assert client.preview({"photo": photo, "controls": {"brush": 4}})[1]["command"].split()[2] == "escaped.png"
    assert not list(path.parents[1].rglob("escaped.png"))
    for order in {"photo": str(path)}, {"style": str(path)}, {"mask": {"loaded": str(path)}}:
        assert client.ask("POST", "/api/preview", {"photo": photo, **order}).status == 410
    assert client.ask("GET", "/../server.py").status == 404


def test_only_its_own_page_is_answered(client):
    port = client.port
    assert client.ask("GET", "/", Host=f"localhost:{port}", Origin=f"http://localhost:{port}").status == 200
    for host in "site.example", f"localhost.example:{port}", "":
        assert client.ask("GET", "/", Host=host).status == 403
    for origin in "http://site.example", "null", f"http://127.0.0.1:{port + 1}":
        assert client.ask("POST", "/api/uploads?name=a.png", b"", Origin=origin).status == 403


def test_every_route_needs_the_secret(client, picture):
    photo = client.key(picture("photo.png"))
    paths = [(method, route.path.format(key=photo)) for route in routes(*[None] * 4).routes for method in route.methods]
    assert ("GET", f"/api/uploads/{photo}") in paths
    for given in "", "Bearer ", f"Bearer {client.secret[:-1]}", "Bearer é":
        assert {client.ask(method, path, Authorization=given).status for method, path in paths} == {401}
    assert client.secret.encode() not in client.ask("GET", "/", Authorization="").body


def test_an_archive_has_plain_names_that_differ_from_each_other_and_from_the_output(client, picture):
    names = ["command.sh", "..", "a\\..\\b.png", "é.png", "e\u0301.PNG", "wall-recolored.tif", "wall.png", "wall.png"]
    files = [picture(f"{seed}.png", seed, size=(8, 8)) for seed in range(len(names))]
    references = [client.send(file, name).json["key"] for file, name in zip(files, names, strict=True)]
    order = {"task": "recolor", "photo": client.key(picture("wall.png")), "references": references, "format": "tif"}
    archive, words = (
        ZipFile(io.BytesIO(client.download(order, "archive"))),
        shlex.split(client.preview(order)[1]["command"]),
    )
    assert [archive.read(name) for name in words[4:-2:2]] == [file.read_bytes() for file in files]
    every = [*archive.namelist(), words[-1]]
    assert len({unicodedata.normalize("NFC", name).lower() for name in every}) == len(names) + 3
    assert not any("\\" in name or name == ".." for name in every)


def test_a_pin_takes_the_mean_of_fine_texture_and_ignores_what_is_transparent(client):
    wall = np.zeros((40, 2000, 4), np.uint8)
    wall[:, :1000] = np.where(np.indices((40, 1000)).sum(0)[..., None] % 2, (100, 60, 40, 255), (140, 80, 60, 255))
    Image.fromarray(wall).save("wall.png")
    order = {"photo": client.key(Path("wall.png"))}
    for x in 0, 0.25, 0.5:
        color = client.ask("POST", f"/api/color?x={x}&y=1", order).json
        assert list(bytes.fromhex(color[1:])) == pytest.approx([120, 70, 50], abs=5)
    assert "transparent" in client.ask("POST", "/api/color?x=1&y=0.5", order).json["error"]


def test_too_much_is_refused_before_it_is_sent(client):
    assert client.ask("POST", "/api/uploads?name=a.png", **{"Content-Length": uploads.MOST_BYTES + 1}).status == 413
    assert client.ask("POST", "/api/preview", **{"Content-Length": 2**20}).status == 413
    assert client.ask("POST", "/api/uploads?name=a.png", **{"Transfer-Encoding": "chunked"}).status == 411


def test_eight_requests_at_once_each_get_their_own_picture(client, picture):
    orders = [
        {"photo": client.key(picture(f"{seed}.png", seed)), "controls": {"brush": 4, "hue": seed / 8}}
        for seed in range(8)
    ]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda order: client.preview(order)[0], orders))
    assert all(np.array_equal(one, client.preview(order)[0]) for one, order in zip(together, orders, strict=True))


def test_only_the_latest_uploads_and_downloads_are_kept(client, picture):
    first = client.key(picture("0.png"))
    for seed in range(1, uploads.KEPT + 6):
        photo = client.key(picture(f"{seed}.png", seed))
    assert len(kept_files()) == uploads.KEPT
    assert client.ask("GET", f"/api/uploads/{first}").status == 410
    for _ in range(downloads.KEPT + 2):
        client.download({"photo": photo, "controls": {"strength": 0}})
    assert len(kept_files()) == uploads.KEPT + downloads.KEPT
    assert client.key(Path("0.png")) == first


def test_a_download_reports_progress_and_stops_when_cancelled(client, picture, monkeypatch):
    started, cancelled, shares, save = Event(), Event(), [], Stylize.save

    def paused(work, path, progress):
        def wait(share):
            shares.append(share)
            progress(share)
            started.set()
            cancelled.wait(60)

        save(work, path, wait)

    monkeypatch.setattr(Stylize, "save", paused)
    monkeypatch.setattr(vips, "STRIP_PIXELS", 96 * 16)
    order = {"photo": client.key(picture("photo.png")), "controls": {"strength": 0}}
    path = f"/api/downloads/{client.ask('POST', '/api/downloads', order).json['key']}"
    assert started.wait(60)
    assert client.ask("GET", path).json == {"done": False, "progress": 0.25, "notes": []}
    assert client.ask("DELETE", path).status == 200
    cancelled.set()
    client.download(order)
    assert shares == [0.25, 0.5, 0.25, 0.5, 0.75, 1, 1] and len(kept_files()) == 2
    assert client.ask("GET", path).status == 410


def test_a_port_in_use_is_one_line(server, capsys, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(Path.cwd()))
    port = server.port
    assert run(["studio", "--port", str(port), "--no-browser"]) == 1
    assert f"port {port}: Address already in use; choose another" in capsys.readouterr().err
