"""A problem, as its folder describes it."""

import importlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import yaml

_FOLDERS = Path(__file__).parent
NAMES = tuple(sorted(config.parent.name for config in _FOLDERS.glob("*/config.yaml")))


@dataclass(frozen=True)
class Problem:
    name: str
    defaults: dict[str, Any]
    """Settings of its runs."""
    title: str
    extension: str
    goal: Literal["maximise", "minimise"]
    time_limit: float
    best_known: str = ""

    @property
    def sign(self) -> int:
        return 1 if self.goal == "maximise" else -1

    @property
    def rules(self) -> ModuleType | None:
        """It has `generate(rng)`, which gives a case's input, and `play(case, solver)`, which gives its score."""
        return importlib.import_module(f"{__package__}.{self.name}.rules") if self.text("rules.py") else None

    def text(self, file: str) -> str:
        """Empty if the folder has no such file."""
        path = _FOLDERS / self.name / file
        return path.read_text(encoding="utf-8") if path.exists() else ""


@cache
def load(name: str) -> Problem:
    config = yaml.safe_load((_FOLDERS / name / "config.yaml").read_bytes())
    return Problem(name, config, **config.pop("problem"))
