from typing import Literal

import pytest
import typer
from pydantic import Field, field_validator
from typer.testing import CliRunner

from mogao import MogaoError
from mogao.cli.options import with_controls
from mogao.settings import Settings, Share


class Trial(Settings):
    trial_share: Share | None = Field(default=None, description="A share.")
    count: int = Field(default=3, description="A number.")
    glow: bool = False
    outline: bool = True
    backing: str = Field(default="auto", json_schema_extra={"metavar": "COLOR"})
    sheet: Literal["A2", "A3"] | None = None
    inks: tuple[str, ...] = ()

    @field_validator("inks", mode="before")
    @classmethod
    def split(cls, text):
        return text.split(",")


def invoke(arguments):
    app, seen = typer.Typer(rich_markup_mode=None), []

    @app.command()
    @with_controls
    def command(name: str, *, settings: Trial, other: int = 0):
        seen.append(settings)

    result = CliRunner().invoke(app, ["x", *arguments.split()], catch_exceptions=False)
    return seen[0] if seen else " ".join(result.output.split())


def test_a_new_field_becomes_an_option():
    assert invoke("") == Trial()
    given = invoke("--trial-share 0.5 --count 7 --glow --no-outline --backing red --sheet A2 --inks a,b --size 9")
    assert given == Trial(
        trial_share=0.5, count=7, glow=True, outline=False, backing="red", sheet="A2", inks="a,b", size=9
    )


def test_its_help_and_its_limits_come_from_the_field():
    text = invoke("--help")
    for words in "--strength 0..1", "--size LENGTH", "--count N A number. [default: 3]", "--backing COLOR":
        assert words in text
    for wrong in "--trial-share 2", "--sheet A9":
        with pytest.raises(MogaoError, match="should be"):
            invoke(wrong)
