"""The controls, shared by Python, the command line and the studio."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from mogao import units
from mogao.errors import MogaoError

Share = Annotated[float, Field(ge=0, le=1)]


class Controls(BaseModel):
    """What painting and recolouring have in common."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    strength: Share = Field(default=1.0, description="How far to go: 0 gives back the input.")
    hue: Share = Field(default=1.0, description="How much of the new hue to take: 0 keeps the input's.")
    saturation: Share = Field(default=1.0, description="How much of the new saturation to take: 0 keeps the input's.")
    value: Share = Field(default=1.0, description="How much of the new brightness to take: 0 keeps the input's.")

    def __init__(self, **controls: Any) -> None:
        try:
            super().__init__(**controls)
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "extra_forbidden":
                known = ", ".join(type(self).model_fields)
                raise MogaoError(f"there is no control called {first['loc'][0]}; choose from {known}") from None
            if not first["loc"]:
                raise MogaoError(str(first["ctx"]["error"])) from None
            reason = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
            raise MogaoError(f"{first['loc'][0]} {reason}, not {first['input']!r}") from None


class Settings(Controls):
    """How to paint."""

    color: Share = Field(default=1.0, description="How much of the style's colour to take: 0 takes only the brushwork.")
    brush: float = Field(
        json_schema_extra={"metavar": "TIMES"},
        default=1.0,
        ge=0.25,
        le=4,
        description="The stroke size, as a multiple of the usual one.",
    )
    line: float = Field(
        json_schema_extra={"metavar": "TIMES"},
        default=1.0,
        ge=0,
        le=4,
        description="The line's weight, as a multiple of the style's: 0 is none.",
    )
    wear: Share | None = Field(default=None, description="From freshly painted (0) to a ruin. The style has its own.")
    seed: int | None = Field(
        default=None, ge=0, lt=2**32, description="Which wall to paint on. It is 0, or in a folder from each name."
    )
    palette: Annotated[tuple[str, ...] | None, BeforeValidator(units.parse_palette)] = Field(
        json_schema_extra={"metavar": "HEX,..."}, default=None, description="Paint in exactly these inks."
    )
    ground: Annotated[str | None, BeforeValidator(units.parse_ground)] = Field(
        json_schema_extra={"metavar": "COLOR|auto"},
        default=None,
        description="Put the subject on a plain ground of this colour, or with auto, of the style's.",
    )
    halo: bool = Field(default=False, description="Add a nimbus behind each head.")
    size: Annotated[int | str | None, BeforeValidator(units.parse_length)] = Field(
        json_schema_extra={"metavar": "LENGTH"},
        default=None,
        description="The output's longer side, in pixels, or as 420mm, 42cm or 16in.",
    )
    paper: Annotated[str | None, BeforeValidator(units.parse_paper)] = Field(
        json_schema_extra={"metavar": "NAME"},
        default=None,
        description="Make the output as large as fits on this paper, such as A2 or letter.",
    )
    dpi: int | None = Field(
        default=None, ge=10, le=9600, description="Pixels to an inch. With a paper or a printed size it is 300."
    )

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if self.paper and self.size:
            raise ValueError("give either a size or a paper, and not both")
        return self

    @property
    def resolution(self) -> int | None:
        """The dpi that an output is tagged with. None keeps the input's."""
        return self.dpi or (units.PRINT_DPI if self.paper or isinstance(self.size, str) else None)

    def longer_side(self, width: int, height: int) -> int | None:
        """Of the output, in pixels, for a picture of this size. None keeps the picture's own."""
        dpi = self.dpi or units.PRINT_DPI
        if self.paper:
            return units.fitted_to_paper(width, height, self.paper, dpi)
        return units.pixels(self.size, dpi) if isinstance(self.size, str) else self.size

    def for_layers(self) -> "Settings":
        """Only the controls that the network and `Renderer.layers` heed. The others can change with no new drawing."""
        return Settings(brush=self.brush, line=self.line, ground=self.ground, halo=self.halo)


DEFAULTS = Settings()
