"""The controls, shared by Python, the command line and the studio."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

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
            reason = first["msg"].removeprefix("Input ")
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
    size: int | None = Field(
        json_schema_extra={"metavar": "PIXELS"},
        default=None,
        ge=1,
        le=1_000_000,
        description="The output's longer side, in pixels.",
    )

    def for_layers(self) -> "Settings":
        """Only the controls that the network and `Renderer.layers` heed. The others can change with no new drawing."""
        return Settings(brush=self.brush)


DEFAULTS = Settings()
