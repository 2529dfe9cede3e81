"""Writing layered Photoshop files, strip by strip.

The format keeps each channel of each layer whole, one after another. So the channels wait, packed, in temporary files.
"""

import shutil
import struct
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from psd_tools.compression import compress
from psd_tools.constants import ChannelID, Clipping, ColorMode, Compression, Resource
from psd_tools.psd import layer_and_mask as records
from psd_tools.psd.document import PSD
from psd_tools.psd.header import FileHeader
from psd_tools.psd.image_resources import ImageResource, ImageResources

from mogao.errors import MogaoError
from mogao.media import checksum, formats, provenance, vips
from mogao.media.pictures import Picture
from mogao.media.writing import output_dpi, output_profile
from mogao.storage import PathLike

_MOST_BYTES = 2**31  # of a PSD that Photoshop opens
_LONGEST_RUN = 128  # in PackBits
_CHANNELS = ChannelID.CHANNEL_0, ChannelID.CHANNEL_1, ChannelID.CHANNEL_2, ChannelID.TRANSPARENCY_MASK

LayerStrip = tuple[np.ndarray, Mapping[str, np.ndarray]]
"""Rows of the flat picture, and of each layer by name, from the bottom up. Each is uint8 [rows, width, 3|4]."""


class _Channel:
    """PackBits rows in a file, and the table of their lengths."""

    def __init__(self, file: IO[bytes], version: int) -> None:
        self.file, self.table, self._version = file, bytearray(), version

    def append(self, plane: np.ndarray) -> None:
        """A channel's length is kept even, or Pillow would lose its place among the layers."""
        (rows, width), entry = plane.shape, 2 * self._version
        packed = compress(plane.tobytes(), Compression.RLE, width, rows, 8, self._version)
        table, data = packed[: entry * rows], packed[entry * rows :]
        if len(data) % 2:  # The last row is written as literals instead, in as many runs as make the length even.
            data, runs = data[: -int.from_bytes(table[-entry:])], -(-width // _LONGEST_RUN)
            parts = np.array_split(plane[-1], runs + (len(data) + width + runs) % 2)
            row = b"".join(bytes([len(part) - 1]) + part.tobytes() for part in parts)
            table, data = table[:-entry] + len(row).to_bytes(entry), data + row
        self.table += table
        self.file.write(data)

    def __len__(self) -> int:
        return len(self.table) + self.file.tell()


class _Spooled(records.ChannelData):
    """Stands in for the data of one layer's channel, or of all the flat picture's, which are laid out alike."""

    def __init__(self, *channels: Any) -> None:
        super().__init__(Compression.RLE, channels[0])  # psd-tools takes a layer's lengths from `len(data)`.
        self._channels: Sequence[_Channel] = channels

    def write(self, fp: IO[bytes], **kwargs: Any) -> int:
        start = fp.tell()
        fp.writelines([struct.pack(">H", self.compression), *(channel.table for channel in self._channels)])
        for channel in self._channels:
            channel.file.seek(0)
            shutil.copyfileobj(channel.file, fp)
        return fp.tell() - start


def write_psd(
    path: PathLike,
    strips: Iterable[LayerStrip],
    like: Picture,
    size: vips.Size,
    xmp: Mapping[str, Any],
    dpi: int | None = None,
) -> None:
    """As `write_picture`. If `like` has alpha, the bottom layer holds it, and the others are clipped to that layer."""
    version = 2 if formats.painting_format(path, size) is formats.PSB else 1
    with checksum.sealed(path) as temporary, ExitStack() as files:
        spools: dict[str, list[_Channel]] = {}
        for flat, layers in strips:
            for name, pixels in chain([("", _on_white(flat))], layers.items()):
                planes = np.moveaxis(pixels, 2, 0)
                if name not in spools:
                    opened = (files.enter_context(TemporaryFile(dir=temporary.parent)) for _ in planes)
                    spools[name] = [_Channel(file, version) for file in opened]
                for channel, plane in zip(spools[name], planes, strict=True):
                    channel.append(plane)
        if version == 1 and sum(map(len, chain(*spools.values()))) > _MOST_BYTES - 2**24:
            raise MogaoError(f"cannot write {path}: a PSD holds at most 2 GB; write a .psb, or choose a smaller size")
        merged = spools.pop("")
        document = PSD(
            FileHeader(
                version=version, channels=len(merged), width=size[0], height=size[1], color_mode=ColorMode.RGB, depth=8
            ),
            image_resources=_resources(like, xmp, dpi),
            layer_and_mask_information=_layers(spools, size, like.has_alpha),
            image_data=_Spooled(*merged),  # type: ignore[arg-type]
        )
        with temporary.open("r+b") as file:
            document.write(file)


def _on_white(flat: np.ndarray) -> np.ndarray:
    """Photoshop stores a transparent picture as it looks on white."""
    if flat.shape[2] == 3:
        return flat
    darkness = ((255 - flat[..., :3]).astype(np.uint16) * flat[..., 3:] + 127) // 255
    return np.dstack([255 - darkness.astype(np.uint8), flat[..., 3]])


def _resources(like: Picture, xmp: Mapping[str, Any], dpi: int | None) -> ImageResources:
    across, down = (round(min(each, 30_000) * 2**16) for each in output_dpi(like, dpi))
    blocks = {
        Resource.RESOLUTION_INFO: struct.pack(">I2HI2H", across, 1, 2, down, 1, 2),  # Pixels an inch; sides in cm.
        Resource.ICC_PROFILE: output_profile(like),
        Resource.XMP_METADATA: provenance.packet(xmp, like.rights),
    }
    resources = ImageResources.new()
    for key, data in blocks.items():
        resources[key] = ImageResource(key=key, data=data)
    return resources


def _layers(spools: Mapping[str, list[_Channel]], size: vips.Size, has_alpha: bool) -> records.LayerAndMaskInformation:
    # A count below 0 says that the flat picture's fourth channel is its transparency.
    info = records.LayerInfo(-len(spools) if has_alpha else len(spools))
    for place, (name, channels) in enumerate(spools.items()):
        ids = [records.ChannelInfo(id) for id in _CHANNELS[: len(channels)]]
        clipping = Clipping.NON_BASE if has_alpha and place else Clipping.BASE
        info.layer_records.append(records.LayerRecord(0, 0, size[1], size[0], ids, clipping=clipping, name=name))
        data: list[Any] = [_Spooled(channel) for channel in channels]
        info.channel_image_data.append(records.ChannelDataList(data))
    return records.LayerAndMaskInformation(info, records.GlobalLayerMaskInfo())
