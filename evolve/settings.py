"""A run's settings: defaults, then a YAML file, then `--set` and flags. Unknown keys are errors."""

import difflib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_origin

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from evolve.errors import UserError
from evolve.inputs import read_text

FORMAT = 1


class Section(BaseModel):
    """A frozen group of settings. A list may be typed as `a,b,c`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _split_lists(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, str) and get_origin(cls.model_fields[info.field_name or ""].annotation) is tuple:
            return [item.strip() for item in value.split(",") if item.strip()]
        return value


S = TypeVar("S", bound=Section)


class SearchSettings(Section):
    name: Literal["topk"] = "topk"
    inspirations: int = Field(3, ge=0, le=20)


class ModelSettings(Section):
    names: tuple[str, ...] = ()
    """None given: children come from mutation, and no request is made."""
    base_url: str | None = Field(None, pattern=r"^https?://")
    concurrency: int = Field(4, ge=1, le=1024)
    temperature: float | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, ge=1)
    timeout: float = Field(600, gt=0)


class Settings(Section):
    format: Literal[1] = 1
    iterations: int | None = Field(None, ge=0)
    minutes: float | None = Field(None, gt=0)
    seed: int = Field(0, ge=0, lt=1 << 32)
    workers: int | None = Field(None, ge=1, le=1024)
    sandbox: str = "auto"
    starts: tuple[str, ...] = ()
    search: SearchSettings = SearchSettings()
    model: ModelSettings = ModelSettings()
    task: dict[str, Any] = {}
    """`name`, and the task's own settings."""

    @property
    def task_name(self) -> str:
        return str(self.task["name"])

    @property
    def task_settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.task.items() if key != "name"}


def load_settings(config: Path | None = None, overrides: Mapping[str, Any] | None = None) -> Settings:
    """`overrides` has dotted keys, such as `task.games`."""
    values = _read_yaml(config) if config else {}
    if isinstance(values.get("format"), int) and values["format"] > FORMAT:
        raise UserError(
            f"{config} is in format {values['format']}, and this release reads {FORMAT}; upgrade othello-arena"
        )
    for key, value in (overrides or {}).items():
        *sections, last = key.split(".")
        target = values
        for section in sections:
            target = target.setdefault(section, {})
            if not isinstance(target, dict):
                raise UserError(f"{key} cannot be set, because {section} is not a group of settings")
        target[last] = value
    return validate(Settings, values)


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


def validate(section: type[S], values: Mapping[str, Any], prefix: str = "") -> S:
    try:
        return section.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
    key = prefix + ".".join(map(str, first["loc"]))
    if first["type"] != "extra_forbidden":
        raise UserError(
            f"the setting {key} cannot be {repr(first['input'])[:60]}: {first['msg'].removeprefix('Value error, ')}"
        )
    known = {name.rpartition(".")[2]: name for name in _keys(section, prefix)}
    close = difflib.get_close_matches(str(first["loc"][-1]).lower(), known, n=1, cutoff=0.81)
    hint = f"did you mean {known[close[0]]}?" if close else "a task's own settings go under `task`, as in task.NAME"
    if prefix and not close:
        hint = f"choose from {', '.join(known)}"
    raise UserError(f"there is no setting {key}; {hint}")


def dump_settings(settings: Settings) -> str:
    return yaml.safe_dump(settings.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def _keys(section: type[BaseModel], prefix: str) -> Iterable[str]:
    for name, field in section.model_fields.items():
        yield prefix + name
        if isinstance(field.default, BaseModel):
            yield from _keys(type(field.default), f"{prefix}{name}.")


def _read_yaml(path: Path) -> dict[str, Any]:
    values = _parse_yaml(read_text(path), str(path)) or {}
    if not isinstance(values, dict):
        raise UserError(f"{path} must hold settings, one `key: value` a line")
    return {key: value for key, value in values.items() if value is not None}


def _parse_yaml(text: str, where: str) -> Any:
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{where} is not valid YAML: {error}") from None
