"""Loads an ALE problem from its folder."""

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
    """The default settings of the problem's runs."""
    title: str
    extension: str
    goal: Literal["maximise", "minimise"]
    time_limit: float
    private_cases: int
    """The number of cases in the contest's final test."""
    best_known: str = ""
    allows_comments: bool = False
    """Whether the judge passes over output lines that begin with `#`, and over blank ones."""

    @property
    def sign(self) -> int:
        return 1 if self.goal == "maximise" else -1

    @property
    def rules(self) -> ModuleType:
        """The problem's `rules.py`. Its `generate(rng)` returns a case, and `play(case, solver)` the score."""
        return importlib.import_module(f"{__package__}.{self.name}.rules")

    def text(self, file: str) -> str:
        """Returns the text of a file in the problem's folder, or an empty text if there is no such file."""
        path = _FOLDERS / self.name / file
        return path.read_text(encoding="utf-8") if path.exists() else ""


@cache
def load(name: str) -> Problem:
    config = yaml.safe_load((_FOLDERS / name / "config.yaml").read_bytes())
    return Problem(name, config, **config.pop("problem"))
