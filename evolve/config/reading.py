"""Reads settings from a YAML file, and from `KEY=VALUE` pairs."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from evolve.config.settings import FORMAT
from evolve.errors import UserError
from evolve.system.files import read_text


def read_config(path: Path) -> dict[str, Any]:
    values = _parse_yaml(read_text(path), str(path)) or {}
    if not isinstance(values, dict):
        raise UserError(f"{path} must hold settings, one `key: value` a line")
    if isinstance(values.get("format"), int) and values["format"] > FORMAT:
        raise UserError(
            f"{path} is in format {values['format']}, and this release reads {FORMAT}; upgrade othello-arena"
        )
    return {key: value for key, value in values.items() if value is not None}


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` pairs. A value is left as text for its setting to read, unless it is a YAML list, map or null."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise UserError(f"--set takes KEY=VALUE, as in task.games=50, not {assignment!r}")
        overrides[key] = (
            _parse_yaml(value, f"--set {key}") if value.startswith(("[", "{")) or value == "null" else value
        )
    return overrides


def _parse_yaml(text: str, where: str) -> Any:
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError) as error:
        cause = str(error).replace('in "<unicode string>",', "at")
        raise UserError(f"{where} is not valid YAML: {cause}") from None
