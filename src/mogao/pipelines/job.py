"""All that decides how a picture is painted, but for the picture."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mogao.errors import MogaoError
from mogao.media import provenance, vips
from mogao.media.arrays import PictureLike
from mogao.media.formats import LAYERED, PICTURE_SUFFIXES, SVG, painting_format
from mogao.media.masks import Mask, open_mask
from mogao.media.pictures import Picture, open_picture
from mogao.media.svg import write_svg
from mogao.media.writing import write_picture
from mogao.models.catalog import weights_path
from mogao.pipelines.masked_styles import MaskedStyle, checked_regions
from mogao.pipelines.scale import drawn_size, painted_size
from mogao.settings import Settings
from mogao.storage import PathLike, Progress
from mogao.styles.catalog import BUILT_IN, DEFAULT_STYLE, check_style_path

if TYPE_CHECKING:
    from mogao.media.video.reading import Video
    from mogao.pipelines.regions import Drawn
    from mogao.pipelines.stylizer import Stylizer
    from mogao.styles.encoded import Style


class Blend(NamedTuple):
    """A blend of styles that are not yet encoded."""

    styles: Sequence[Any]
    weights: Sequence[float]


class PaintJob:
    """Styles, masks and controls. The arguments are those of `paint_file`, and `turn` is that of `paint_strips`.

    They are checked at once. PyTorch is loaded only when it is needed, so that a mistake does not wait for it.
    """

    def __init__(
        self,
        style: Any = None,
        mask: PictureLike | None = None,
        *,
        regions: Iterable[MaskedStyle] | None = None,
        stylizer: "Stylizer | None" = None,
        model: PathLike | None = None,
        device: str = "cpu",
        pyramid: bool = False,
        turn: AbstractContextManager[Any] | None = None,
        **controls: Any,
    ) -> None:
        self.settings, self.pyramid, self._turn = Settings(**controls), pyramid, turn
        if regions is None:
            regions = [(DEFAULT_STYLE if style is None else style, mask)]
        elif style is not None or mask is not None:
            raise MogaoError("give either regions, or a style and a mask")
        if stylizer and (model or device != "cpu"):
            raise MogaoError("give either a stylizer, or a model and a device to load one")
        regions = checked_regions(regions)
        self._stylizer, self._model, self._device = stylizer, model, device
        files: list[PathLike] = [mask for _, mask in regions if isinstance(mask, str | os.PathLike)]
        files += [model, weights_path(model)] if model else []

        @cache
        def check_file(path: PathLike) -> Any:
            files.append(path)
            return open_picture(path) if Path(path).suffix.lower() in PICTURE_SUFFIXES else check_style_path(path)

        def check(style: Any) -> Any:
            is_file = isinstance(style, str | os.PathLike) and style not in BUILT_IN
            return check_file(style) if is_file else style

        self._styles = [
            Blend(list(map(check, one.styles)), one.weights) if isinstance(one, Blend) else check(one)
            for one, _ in regions
        ]
        self.inputs: Sequence[PathLike] = files
        self.masks = [None if one is None else open_mask(one) for _, one in regions]

    @cached_property
    def stylizer(self) -> "Stylizer":
        from mogao.pipelines.stylizer import Stylizer

        return self._stylizer or Stylizer(self._model, self._device)

    @cached_property
    def regions(self) -> list[tuple["Style", Mask | None]]:
        """A style that several masks share is encoded once, and is then also drawn once."""
        keys = [_identity(one) for one in self._styles]
        encoded = {
            key: self.stylizer.blend(zip(*one, strict=True)) if isinstance(one, Blend) else self.stylizer.style(one)
            for key, one in dict(zip(keys, self._styles, strict=True)).items()
        }
        return [(encoded[key], mask) for key, mask in zip(keys, self.masks, strict=True)]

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

    def strips(self, picture: Picture, progress: Progress | None = None) -> vips.Strips:
        from mogao.pipelines.strips import paint_strips

        height = painted_size(picture.size, self.settings)[1]
        for top, strip in paint_strips(picture, self.regions, self.settings, turn=self._turn):
            yield top, strip
            if progress:
                progress((top + len(strip)) / height)

    def save(self, picture: Picture, output: PathLike, progress: Progress | None = None) -> None:
        """Stream the painted picture into `output`, whose ending may also ask for layers or curves."""
        size, dpi = painted_size(picture.size, self.settings), self.settings.resolution
        kind = painting_format(output, size, self.pyramid)
        if kind is SVG:
            self._save_curves(picture, output, size)
        elif kind in LAYERED.values():
            self._save_layers(picture, output, size, progress)
        else:
            write_picture(
                output, self.strips(picture, progress), picture, size, self.record(picture), self.pyramid, dpi
            )
        if progress:
            progress(1)

    def _save_layers(self, picture: Picture, output: PathLike, size: vips.Size, progress: Progress | None) -> None:
        from mogao.media.psd import LayerStrip, write_psd
        from mogao.pipelines.layered import layer_strips

        def strips() -> Iterator[LayerStrip]:
            made = layer_strips(picture, *self._drawn(picture), self.settings, size)
            for (top, rows), strip in zip(vips.cuts(*size), made, strict=True):
                yield strip
                if progress:
                    progress((top + rows) / size[1])

        write_psd(output, strips(), picture, size, self.record(picture), self.settings.resolution)

    def _save_curves(self, picture: Picture, output: PathLike, size: vips.Size) -> None:
        if self.settings.strength < 1:
            raise MogaoError("an SVG holds only curves, and a strength below 1 shows the photo; write a .psd or .png")
        from mogao.pipelines.vector import curve_groups

        groups = list(curve_groups(picture, *self._drawn(picture), self.settings))
        view = drawn_size(picture.size, self.settings)
        write_svg(output, groups, view, size, self.settings.resolution, self.record(picture), picture.rights)

    def _drawn(self, picture: Picture) -> tuple["Drawn", list[Mask | None]]:
        from mogao.pipelines.regions import draw_regions

        masks = [mask and open_mask(mask, picture.size) for mask in self.masks]
        working, styles = picture.reduced(*drawn_size(picture.size, self.settings)), [one for one, _ in self.regions]
        with self._turn or nullcontext():
            return draw_regions(working, styles, masks, self.settings, picture.name), masks


def _identity(style: Any) -> Hashable:
    if isinstance(style, Blend):
        return *map(_identity, style.styles), *style.weights
    return style if isinstance(style, str) else id(style)
