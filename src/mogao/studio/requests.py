"""What a page has chosen, and the work that follows from it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from mogao.errors import MogaoError
from mogao.pipelines.stylizer import Stylizer
from mogao.settings import Controls, Settings
from mogao.studio.masks import flatten_mask
from mogao.studio.restoring import Restore, RestoreSettings
from mogao.studio.uploads import Uploads, check_pixels
from mogao.studio.work import Recolor, Stylize
from mogao.styles.catalog import BUILT_IN, DEFAULT_STYLE

Work = Stylize | Recolor | Restore
MOST_REFERENCES = 8
SETTINGS: dict[str, type[BaseModel]] = {"stylize": Settings, "recolor": Controls, "restore": RestoreSettings}
FORMATS = {
    "stylize": ("jpg", "png", "tif", "webp", "psd", "svg"),
    "recolor": ("tif", "png", "jpg", "html", "cube"),
    "restore": ("tif", "png", "jpg", "losses", "html"),
}


class MaskOrder(BaseModel):
    """The arguments of `flatten_mask`."""

    model_config = ConfigDict(extra="forbid")

    loaded: str | None = None
    strokes: str | None = None
    inverted: bool = False


class WorkRequest(BaseModel):
    """Pictures go by the keys of their uploads, and never by a path."""

    model_config = ConfigDict(extra="forbid")

    task: Literal["stylize", "recolor", "restore"] = "stylize"
    photo: str
    mask: MaskOrder = MaskOrder()
    style: str = DEFAULT_STYLE
    references: tuple[str, ...] = Field(default=(), max_length=MOST_REFERENCES)
    pins: tuple[Annotated[str, Field(pattern="^[0-9a-f]{6}=[0-9a-f]{6}$")], ...] = ()
    controls: dict[str, Any] = {}
    format: str = "png"

    def work(self, uploads: Uploads, stylizer: Stylizer, options: tuple[str, ...]) -> Work:
        if self.format not in FORMATS[self.task]:
            raise MogaoError(f"the format must be one of {', '.join(FORMATS[self.task])}")
        if unknown := self.controls.keys() - SETTINGS[self.task].model_fields.keys():
            raise MogaoError(f"there is no control called {min(unknown)}")
        photo = uploads[self.photo]
        loaded, strokes = (uploads[key] if key else None for key in (self.mask.loaded, self.mask.strokes))
        settings, references = SETTINGS[self.task](**self.controls), tuple(uploads[key] for key in self.references)
        if isinstance(settings, RestoreSettings):
            return Restore.of(photo, loaded, strokes, references, settings)
        assert isinstance(settings, Controls)
        mask = flatten_mask(photo, loaded, strokes, self.mask.inverted)
        if not isinstance(settings, Settings):
            return Recolor(photo, mask, references, self.pins, settings)
        style = self.style if self.style in BUILT_IN else uploads[self.style]
        work = Stylize(stylizer, options, photo, mask, style, settings)
        check_pixels("the output", work.size)
        return work
