"""Networks in format 1, which 0.3.0 stored in weights, style files, runs and recipes. Only names differ."""

import re
from typing import Any

from pydantic import TypeAdapter

_KEYS = {"hand": "texture_code", "fields": "stroke_map", "wisps": "fine_lines"}
_MODULES = {
    r"(?<=levels\.\d\.)hand": "to_filter_mixture",
    "hand": "texture_encoder",
    "hands": "adapters",
    "from_manner": "from_params",
    "to_fields": "to_stroke_map",
}


def migrate_config(config: dict[str, Any]) -> dict[str, Any]:
    """A network's configuration with today's keys."""
    current = {key: value for key, value in config.items() if key not in _KEYS and key != "draws"}
    current |= {new: config[old] for old, new in _KEYS.items() if old in config}
    if "draws" in config:
        current["output"] = "layers" if TypeAdapter(bool).validate_python(config["draws"]) else "picture"
    return current


def migrate_name(name: str) -> str:
    """A tensor's name today. It may have a prefix or a suffix, as in a checkpoint."""
    for old, new in _MODULES.items():
        name = re.sub(rf"\b{old}(?=\.)", new, name)
    return name
