"""Reads a study file into its arms, and checks each as a run would check it."""

import hashlib
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from evolve.config.reading import read_config
from evolve.config.settings import Section, Settings, dotted, validate
from evolve.errors import UserError
from evolve.launch.assembly import check
from evolve.launch.configure import anchored
from evolve.propose.registry import model_names
from evolve.propose.stand_in import is_stand_in
from evolve.system.files import expand_home
from evolve.tasks.registry import is_folder, load_task, registered, task_class

_MOST_ARMS = 64
_BUDGETS = ("iterations", "minutes", "model.token_budget", "model.cost_budget")


class StudyFile(Section):
    format: Literal[1] = 1
    task: str = ""
    seeds: int = Field(5, ge=1, le=1000)
    settings: dict[str, Any] = Field(default_factory=dict)
    arms: dict[str, dict[str, Any] | None] = Field(default_factory=dict)
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)


@dataclass(frozen=True)
class Arm:
    """One set of settings that a study runs on every seed."""

    name: str
    given: dict[str, Any]
    """Its settings as written, under dotted keys."""
    settings: Settings
    label: str
    """What its ratings measure."""

    @property
    def stand_in(self) -> bool:
        return any(map(is_stand_in, self.settings.model.names))

    def folder(self, seed: int) -> str:
        """Returns the name of a run's folder. A name that had to be altered gets a hash, to keep it distinct."""
        safe = re.sub(r"[^A-Za-z0-9_]+", "-", self.name).strip("-")[:60]
        mark = "" if safe == self.name else f"-{hashlib.sha256(ascii(self.name).encode()).hexdigest()[:6]}"
        return f"{safe or 'arm'}{mark}-seed{seed}"

    def continuing(self, earlier: Mapping[str, Any], ray: str | None) -> "Arm":
        """Returns the arm with an earlier run's values for the task's defaults, which a later release may change."""
        task = self.settings.task_name
        unset = dotted({} if is_folder(task) else task_class(task).defaults).keys() - self.given.keys()
        earlier, present = _class_defaults(self.settings) | dict(earlier), identity(self.settings)
        kept = {key: earlier[key] for key in unset if earlier[key] != present[key]}
        if not kept:
            return self
        return replace(self, given=self.given | kept, settings=check(task, self.given | kept, ray)[0])

    def require_same(self, earlier: Mapping[str, Any], where: Path) -> None:
        """Raises `UserError` if the arm's settings differ from those of an earlier run.

        A setting that `earlier` lacks came with a later release, and counts as its default.
        """
        earlier = _class_defaults(self.settings) | dict(earlier)
        for key, value in identity(self.settings).items():
            if earlier.get(key, value) != value:
                raise UserError(
                    f"{where} has the arm {self.name} with {key} = {earlier.get(key)}, and now it is {value};"
                    " change it back, rename the arm, or give another --out"
                )


@dataclass(frozen=True)
class Study:
    name: str
    task: str
    seeds: range
    arms: list[Arm]
    """The first arm is the baseline."""


def identity(settings: Settings) -> dict[str, Any]:
    """What runs must share to be pooled, defaults included. A task's folder may move, and the sandbox change."""
    values = dotted(settings.model_dump(mode="json", exclude={"format", "seed", "import_path", "sandbox"}))
    return values | ({"task.name": Path(settings.task_name).name} if is_folder(settings.task_name) else {})


def _class_defaults(settings: Settings) -> dict[str, Any]:
    """Returns what each setting is for a stored run that lacks it."""
    task_settings = load_task(settings.task_name, settings.task_settings).Settings()
    return dotted(Settings(task=task_settings.model_dump(mode="json")).model_dump(mode="json"))


def read_study(path: Path, changes: Mapping[str, Any], ray: str | None = None) -> Study:
    """Reads and checks a study file. `changes` apply to the shared settings, so an arm's own still win."""
    values = read_config(path)
    try:
        file = validate(StudyFile, values, "study.")  # with a prefix, the hint lists the keys that there are
    except UserError as error:
        raise UserError(f"in {path}, {str(error).replace(' study.', ' ')}") from None
    if not (file.task and (file.arms or file.grid)):
        raise UserError(f"{path} must name a `task`, and have `arms` or a `grid`")
    count = (len(file.arms) or 1) * math.prod(map(len, file.grid.values()))
    if count > _MOST_ARMS:
        raise UserError(f"{path} has {min(count, 10**9):,} arms or more, and the limit is {_MOST_ARMS}; split it")
    beside = path.parent.resolve() / expand_home(file.task)
    if file.task not in registered() and not beside.is_dir():
        raise UserError(f"in {path}, the task must be a folder, which {beside} is not, or one of `evolve tasks`")
    task = file.task if file.task in registered() else str(beside)
    changes = dotted(changes)
    shared = {"import_path": [str(path.parent)]} | _from_file(file.settings, path) | changes
    sandbox = {"sandbox": changes["sandbox"]} if "sandbox" in changes else {}
    arms = []
    for name, own in _variants(file):
        try:
            arms.append(_arm(name, task, shared, _from_file(own, path) | sandbox, ray))
        except UserError as error:
            raise UserError(f"in the arm {name} of {path}: {error}") from None
    if len({arm.name for arm in arms}) < len(arms):
        raise UserError(f"the grid in {path} repeats a value; list each once")
    if incomparable := [arm for arm in arms if arm.label != arms[0].label]:
        raise UserError(
            f"the arms of {path} cannot be compared: {incomparable[0].label} is not {arms[0].label}; split it"
        )
    return Study(path.stem, task, range(file.seeds), arms)


def _variants(file: StudyFile) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields the name and own settings of each combination of an arm with a point of the grid."""
    for (name, own), *values in product((file.arms or {"": None}).items(), *file.grid.values()):
        point = dict(zip(file.grid, values, strict=True))
        parts = [name, *(f"{key}={value}" for key, value in point.items())]
        yield ", ".join(filter(None, parts)), dotted(own or {}) | point


def _from_file(layer: Mapping[str, Any], path: Path) -> dict[str, Any]:
    layer = anchored(layer, path)
    if layer.get("sandbox") == "none":
        raise UserError("a study file may not turn the sandbox off; pass --sandbox none yourself")
    return layer


def _arm(name: str, task: str, shared: dict[str, Any], own: dict[str, Any], ray: str | None) -> Arm:
    given = shared | own
    if fixed := given.keys() & {"seed", "task.name"}:
        raise UserError(f"{min(fixed)} cannot be set; the file's `task` and `seeds` hold for all arms")
    settings, loaded = check(task, given, ray)
    if not model_names(settings.model) and any(key.startswith("prompt.") for key in own):
        raise UserError("it varies the prompt, which only a model reads; name one with --model")
    if all(given.get(key) is None for key in _BUDGETS[: None if model_names(settings.model) else 2]):
        raise UserError("it has no budget; put `iterations` or `minutes` under `settings`")
    return Arm(name, given, settings, loaded.rating_label)
