"""Objectives' settings as 0.3.0 wrote them, in recipes and in runs of format 1. `models.migration` has the rest."""

from typing import Any

_KEYS = {"wisps": "fine_lines", "manners": "style_params"}


def migrate_objective(table: dict[str, Any]) -> dict[str, Any]:
    """An old key overrides the new one, since only `--set` can have added it to one of today's recipes."""
    kept = {key: value for key, value in table.items() if key not in _KEYS}
    return kept | {new: table[old] for old, new in _KEYS.items() if old in table}
