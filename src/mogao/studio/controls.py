"""What the page needs to know to show a control, read from the fields of the settings."""

import re
from typing import Any

from pydantic import BaseModel

from mogao import units

_MOST_SLIDER_STEPS = 200
# Fields that parse their own text, so that their types do not say what they take.
_PARSED: dict[str, dict[str, Any]] = {
    "size": {"kind": "text"},
    "paper": {"kind": "choice", "choices": [*units.PAPERS]},
    "ground": {"kind": "ground"},
}


def describe_controls(settings: type[BaseModel]) -> list[dict[str, Any]]:
    schema = settings.model_json_schema()
    defaults = settings().model_dump(mode="json")
    return [_describe(name, field, defaults[name], schema) for name, field in schema["properties"].items()]


def _describe(name: str, field: dict[str, Any], default: Any, schema: dict[str, Any]) -> dict[str, Any]:
    types = [
        schema["$defs"][one["$ref"].rpartition("/")[2]] if "$ref" in one else one
        for one in field.get("anyOf", [field])
        if one.get("type") != "null"
    ]
    first, description = types[0], field.get("description", "")
    control = {"name": name, "label": name.replace("_", " ").capitalize(), "help": description, "default": default}
    if name in _PARSED:
        return control | _PARSED[name]
    if all("enum" in one or "const" in one for one in types):
        choices = [choice for one in types for choice in one.get("enum") or [one["const"]]]
        return control | {"kind": "choice", "choices": choices}
    if first.get("type") == "boolean":
        return control | ({"kind": "choice", "choices": [True, False]} if default is None else {"kind": "switch"})
    if first.get("type") in ("number", "integer"):
        low, high, whole = first.get("minimum"), first.get("maximum"), first["type"] == "integer"
        slides = low is not None and high is not None and not (whole and high - low > _MOST_SLIDER_STEPS)
        return control | {"kind": "slider" if slides else "number", "min": low, "max": high, "whole": whole}
    if any(one.get("type") == "array" for one in types):
        return control | {"kind": "list"}
    is_color = any(one.get("format") == "color" for one in [field, *types]) or re.search(r"\bcolou?r\b", description)
    return control | {"kind": "color" if is_color else "text"}
