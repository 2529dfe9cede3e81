"""Which files are pictures or video, and what each format can hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import prod
from pathlib import Path
from typing import Any

from mogao.errors import MogaoError
from mogao.storage import PathLike

MAX_PIXELS = 10_000_000_000
MAX_SIDE = 1_000_000
MAX_WHOLE_PIXELS = 250_000_000
"""For the formats that can only be decoded whole."""


@dataclass(frozen=True)
class Format:
    """A format that Mogao writes. `options` go to libvips' saver."""

    name: str
    suffixes: tuple[str, ...]
    max_side: int
    bits: int
    alpha: bool
    options: dict[str, Any] = field(default_factory=dict)
    max_pixels: int = MAX_PIXELS


# Chroma is not subsampled: that would smear the thin red and black outlines of a mural.
JPEG = Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), 65_500, 8, False, {"Q": 95, "subsample_mode": "off"})
PNG = Format("PNG", (".png",), MAX_SIDE, 16, True, {"compression": 2, "filter": "up"})
TIFF = Format("TIFF", (".tif", ".tiff"), MAX_SIDE, 16, True, {"compression": "deflate", "level": 1, "resunit": "inch"})
WEBP = Format("WebP", (".webp",), 16_383, 8, True, {"Q": 95, "smart_subsample": True, "effort": 2})
AVIF = Format("AVIF", (".avif",), 16_384, 8, True, {"Q": 90, "subsample_mode": "off", "effort": 1})

WRITABLE = {suffix: kind for kind in (JPEG, PNG, TIFF, WEBP, AVIF) for suffix in kind.suffixes}

PSD = Format("PSD", (".psd",), 30_000, 8, True, max_pixels=150_000_000)  # Photoshop opens none over 2 GB.
PSB = Format("PSB", (".psb",), 300_000, 8, True)
SVG = Format("SVG", (".svg",), MAX_SIDE, 8, True)
LAYERED = {kind.suffixes[0]: kind for kind in (PSD, PSB, SVG)}
"""The formats that hold a painting's parts, and so cannot be written from pixels alone."""

_RAW = ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .fff .gpr .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf .raw .rw2"
RAW_SUFFIXES = frozenset([*_RAW.split(), ".rwl", ".sr2", ".srf", ".srw", ".x3f"])
JPEG_2000_SUFFIXES = frozenset({".jp2", ".j2k", ".jpf", ".jpx"})
_READ_ONLY = {".gif", ".heic", ".heif", ".hif", ".jxl", ".bmp", ".psd", ".psb"}
PICTURE_SUFFIXES = frozenset({*WRITABLE, *_READ_ONLY, *RAW_SUFFIXES, *JPEG_2000_SUFFIXES})
"""With those that are refused, so that none is passed over in a folder without a word."""


@dataclass(frozen=True)
class VideoFormat:
    """A video format that Mogao writes, by FFmpeg's names. Sound is copied if its codec begins with one of `sounds`."""

    name: str
    muxer: str
    encoder: str
    options: dict[str, str] = field(default_factory=dict)
    muxer_options: dict[str, str] = field(default_factory=dict)
    sounds: tuple[str, ...] = ()
    sound_encoder: str | None = None
    even: bool = False


# Without cpu-independent, x264 gives different pixels from one run to the next on some CPUs.
_X264 = {"preset": "veryfast", "crf": "18", "x264-params": "cpu-independent=1"}
_H264 = "libx264", _X264, {"movflags": "+faststart"}
_VP9 = {"deadline": "realtime", "cpu-used": "6", "crf": "22", "row-mt": "1"}
_MPEG_SOUNDS = "aac", "mp3", "ac3", "eac3", "alac"
MP4 = VideoFormat("MP4", "mp4", *_H264, (*_MPEG_SOUNDS, "opus", "flac"), "aac", even=True)
MOV = VideoFormat("MOV", "mov", *_H264, (*_MPEG_SOUNDS, "pcm_s16", "pcm_s24", "pcm_f32"), "aac", even=True)
WEBM = VideoFormat("WebM", "webm", "libvpx-vp9", _VP9, sounds=("opus", "vorbis"), sound_encoder="libopus")
GIF = VideoFormat("GIF", "gif", "gif")

WRITABLE_VIDEO = {".mp4": MP4, ".m4v": MP4, ".mov": MOV, ".webm": WEBM, ".gif": GIF}
_OTHER_VIDEO = ".mkv .avi .ts .mts .m2ts .m2t .mpg .mpeg .vob .3gp .3g2 .flv .f4v .wmv .asf .ogv .mxf .dv"
VIDEO_SUFFIXES = frozenset({*WRITABLE_VIDEO, *_OTHER_VIDEO.split()}) - {".gif"}
MAX_VIDEO_SIDE = 8192


def check_size(name: object, width: int, height: int, whole: bool = False) -> None:
    """Refuse a picture with no pixels, or with more than the limit. `whole` says that it cannot be streamed."""
    if width < 1 or height < 1:
        raise MogaoError(f"{name} has no pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        limit = f"{MAX_PIXELS // 10**9} gigapixels and {MAX_SIDE:,} pixels a side"
        raise MogaoError(f"{name}: {width:,} × {height:,} pixels is over the limit of {limit}")
    if whole and width * height > MAX_WHOLE_PIXELS:
        limit = f"{MAX_WHOLE_PIXELS // 10**6} megapixels for this kind of file; save it as an RGB TIFF"
        raise MogaoError(f"{name}: {width:,} × {height:,} pixels is over the limit of {limit}")


def same_shape(one: tuple[int, int], other: tuple[int, int]) -> bool:
    """Whether one size is the other scaled, to within a pixel of the smaller or one per cent."""
    (width, height), (large_width, large_height) = sorted([one, other], key=max)
    scale = max(width, height) / max(large_width, large_height)
    return all(abs(a - b * scale) <= max(1, a / 100) for a, b in [(width, large_width), (height, large_height)])


def painting_format(path: PathLike, size: tuple[int, int] = (1, 1), pyramid: bool = False) -> Format:
    """As `output_format`, for a painting, which may also be written as layers or curves."""
    return output_format(path, size, pyramid, WRITABLE | LAYERED)


def output_format(
    path: PathLike, size: tuple[int, int] = (1, 1), pyramid: bool = False, kinds: Mapping[str, Format] = WRITABLE
) -> Format:
    """The format that a name asks for, if it can hold a picture of `size`."""
    kind = kinds.get(Path(path).suffix.lower())
    if kind is None:
        endings = ", ".join(dict.fromkeys(known.suffixes[0] for known in kinds.values()))
        raise MogaoError(f"cannot write {path}: a picture's name must end in one of {endings}")
    if pyramid and kind is not TIFF:
        raise MogaoError(f"cannot write {path} as a pyramid: its name must end in .tif")
    check_size(path, *size)
    for limit, asked, unit in (kind.max_side, max(size), "pixels a side"), (kind.max_pixels, prod(size), "pixels"):
        if asked > limit:
            raise MogaoError(
                f"cannot write {path}: {kind.name} holds at most {limit:,} {unit}, not {asked:,}; "
                f"write a {'.psb' if kind is PSD else '.tif or .png'}, or choose a smaller size"
            )
    return kind


def check_video_size(name: object, width: int, height: int) -> None:
    if max(width, height) > MAX_VIDEO_SIDE:
        raise MogaoError(
            f"{name}: {width:,} × {height:,} pixels is over the limit for video, {MAX_VIDEO_SIDE:,} a side"
        )


def video_format(path: PathLike, size: tuple[int, int], pyramid: bool = False) -> VideoFormat:
    """The format that a name asks for, if it can hold a video of `size`."""
    kind = WRITABLE_VIDEO.get(Path(path).suffix.lower())
    if pyramid:
        raise MogaoError(f"cannot write {path} as a pyramid: the input is a video")
    if kind is None:
        raise MogaoError(f"cannot write {path}: a video's name must end in one of {', '.join(WRITABLE_VIDEO)}")
    check_video_size(path, *size)
    return kind
