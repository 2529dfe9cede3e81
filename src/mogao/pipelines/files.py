"""Painting one file into another."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mogao.errors import MogaoError
from mogao.media import provenance, vips
from mogao.media.arrays import PictureLike
from mogao.media.formats import output_format, video_format
from mogao.media.masks import Mask, open_mask
from mogao.media.pictures import Picture, is_video, open_picture
from mogao.media.writing import write_picture
from mogao.pipelines.scale import output_size
from mogao.settings import Settings
from mogao.storage import PathLike, protect_inputs
from mogao.styles.catalog import DEFAULT_STYLE

if TYPE_CHECKING:  # Files are checked before PyTorch and Numba are loaded.
    from mogao.media.video.reading import Video
    from mogao.pipelines.strips import MaskedStyle
    from mogao.pipelines.stylizer import Stylizer

Progress = Callable[[float], None]
"""Called with the share of the work that is done, from 0 to 1."""


@dataclass(frozen=True)
class Job:
    """All that decides the result, but for the picture. `inputs` are the files that it was made from."""

    stylizer: "Stylizer"
    regions: Sequence[tuple[Any, Mask | None]]
    settings: Settings
    pyramid: bool = False
    inputs: Sequence[PathLike] = ()
    turn: AbstractContextManager[Any] | None = None

    def record(self, picture: "Picture | Video") -> dict[str, Any]:
        """What an output says of itself. Outputs with equal records have equal pixels."""
        return provenance.record(
            provenance.PAINTED,
            input=picture.fingerprint,
            weights=self.stylizer.fingerprint,
            regions=[
                {"style": style.fingerprint, "mask": mask and mask.picture.fingerprint} for style, mask in self.regions
            ],
            settings=self.settings.model_dump(),
            pyramid=self.pyramid,
        )

    def paint(self, picture: "Picture | Video", output: PathLike, progress: Progress | None = None) -> None:
        """Stream the painted picture or video into `output`."""
        if not isinstance(picture, Picture):
            from mogao.pipelines.video.frames import paint_video

            paint_video(self, picture, output, progress)
            return
        from mogao.pipelines.strips import paint_strips

        size = output_size(*picture.size, self.settings.size)

        def strips() -> vips.Strips:
            for top, strip in paint_strips(picture, self.regions, self.settings, turn=self.turn):
                yield top, strip
                if progress:
                    progress((top + len(strip)) / size[1])

        write_picture(output, strips(), picture, size, self.record(picture), self.pyramid)


def make_job(
    style: Any = None,
    mask: PictureLike | None = None,
    *,
    regions: Sequence["MaskedStyle"] | None = None,
    stylizer: "Stylizer | None" = None,
    pyramid: bool = False,
    **controls: Any,
) -> Job:
    """Check the controls, open the masks and encode the styles. The arguments are those of `paint_file`."""
    settings = Settings(**controls)
    if regions is None:
        regions = [(DEFAULT_STYLE if style is None else style, mask)]
    elif style is not None or mask is not None:
        raise MogaoError("give either regions, or a style and a mask")
    masks = [None if mask is None else open_mask(mask) for _, mask in regions]
    if stylizer is None:
        from mogao.pipelines.stylizer import Stylizer

        stylizer = Stylizer()
    encoded = [(stylizer.style(style), mask) for (style, _), mask in zip(regions, masks, strict=True)]
    inputs = [part for region in regions for part in region if isinstance(part, str | os.PathLike)]
    return Job(stylizer, encoded, settings, pyramid, inputs)


def check_file(
    source: PathLike, output: PathLike, settings: Settings, masks: Sequence[Mask | None] = (), pyramid: bool = False
) -> "Picture | Video":
    """Open `source`, and refuse whatever its header shows would fail later."""
    picture = _open(source)
    check_format = output_format if isinstance(picture, Picture) else video_format
    check_format(output, output_size(*picture.size, settings.size), pyramid)
    for mask in filter(None, masks):
        open_mask(mask, picture.size)
    return picture


def paint_file(
    source: PathLike,
    output: PathLike,
    style: Any = None,
    mask: PictureLike | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> None:
    """Paint the picture or video in `source` into `output`, whose ending names its format, in bounded memory.

    `style` is a built-in name, a path, a picture or an encoded style. The options are the controls (`strength`,
    `size` and so on) and:

    - `regions`: (style, mask) pairs, in place of `style` and `mask`.
    - `stylizer`: one that is already loaded.
    - `pyramid`: write a tiled, pyramidal TIFF.

    An existing `output` is replaced once the new one is whole, unless it is one of the inputs.
    """
    picture = _open(source)
    job = make_job(style, mask, **options)
    protect_inputs([source, *job.inputs], [output])
    job.paint(picture, output, progress)


def _open(source: PathLike) -> "Picture | Video":
    if not is_video(source):
        return open_picture(source)
    from mogao.media.video.reading import open_video

    return open_video(source)
