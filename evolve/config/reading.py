"""Reads settings from a YAML file, and from `KEY=VALUE` pairs."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from evolve.config.settings import FORMAT
from evolve.config.strict_yaml import parse_yaml
from evolve.errors import UserError
from evolve.system.files import read_text


def read_config(path: Path) -> dict[str, Any]:
    """Returns the settings in a YAML file, without those whose value is null."""
    values = parse_yaml(read_text(path), str(path)) or {}
    if not isinstance(values, dict):
        raise UserError(f"{path} must hold settings, one `key: value` a line")
    if isinstance(values.get("format"), int) and values["format"] > FORMAT:
        raise UserError(
            f"{path} is in format {values['format']}, and this release reads {FORMAT}; upgrade othello-arena"
        )
    return {key: value for key, value in values.items() if value is not None}


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Returns the settings that `KEY=VALUE` pairs give. Of two pairs with one key, the later wins.

    A value is left as text for its setting to read, unless it is a YAML list, map or null.
    """
    overrides: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise UserError(f"--set takes KEY=VALUE, as in task.games=50, not {assignment!r}")
        value = parse_yaml(text, f"--set {key}") if text.startswith(("[", "{")) or text == "null" else text
        earlier = overrides.pop(key, None)
        if isinstance(earlier, dict) and isinstance(value, dict) and (lost := earlier.keys() - value.keys()):
            raise UserError(f"--set {key} is given twice, which would drop {key}.{min(lost)}; give one map with both")
        overrides[key] = value
    return overrides
