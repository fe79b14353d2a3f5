"""The settings of a task that is a folder."""

import re
from typing import Annotated, Any

from pydantic import Field, field_validator

from evolve.config.settings import Section


class FolderSettings(Section):
    brief: str = "Improve the program so that its score is as high as possible."
    extension: str | None = Field(None, pattern=r"^\.\w+$")
    """The programs' file extension. By default it is that of the starting program, or `.py`."""
    timeout: float = Field(300, gt=0, le=1e7)
    """Seconds for each stage."""
    staged: bool = True
    thresholds: tuple[float, ...] | None = None
    """The scores that a program needs to enter the second stage and the third."""
    feature_dimensions: tuple[str, ...] = ()
    """Metrics that only describe a program, and so stay out of the mean that stands in for `combined_score`."""
    repeats: int = Field(1, ge=1, le=10_000)
    """The most measurements of one program."""
    memory_mb: int = Field(3072, ge=64)
    processes: int = Field(256, ge=1)
    disk_mb: int = Field(1024, ge=1)
    gpu: bool = False
    readable: tuple[str, ...] = ()
    """Files and folders outside the task's that its evaluator reads or runs."""
    env: dict[str, str | int | float | None] = Field(default_factory=dict)
    """Environment variables for the evaluator, which inherits none. One with no value is passed on by its name."""
    python: str | None = None
    """The venv or conda environment in which the evaluator runs."""
    install: bool = False
    """Whether to install the folder's requirements into a cached venv, and run the evaluator there."""
    model: str | None = None
    """The model that the evaluator may call, through the broker."""
    model_url: str | None = Field(None, pattern=r"^https?://")
    model_tokens: int = Field(200_000, ge=1)
    """The most tokens that one evaluation may spend."""
    dockerfile: bool = False
    """Whether to judge by the folder's own Dockerfile and `evaluate.sh`."""
    solution_path: str | None = Field(None, pattern=r"^(/[\w.+-]+)+$")
    """Where the tests of a task in Harbor's format expect the program, in its image."""
    script: bool = False
    """Whether the evaluator runs as a script, with ShinkaEvolve's flags `--program_path` and `--results_dir`."""
    parent_files: tuple[Annotated[str, Field(pattern=r"^(\w+/)*\w+\.py$")], ...] = ()
    """Python files in the folder above the task's that the evaluator imports."""

    @property
    def has_own_python(self) -> bool:
        return bool(self.python or self.install)

    @field_validator("env", mode="before")
    @classmethod
    def _names_alone(cls, value: Any) -> Any:
        """Takes a list of names, or `A,B`, for variables that are passed on by name."""
        if isinstance(value, str):
            value = [name.strip() for name in value.split(",") if name.strip()]
        if isinstance(value, list | tuple):
            value = dict.fromkeys(map(str, value))
        if isinstance(value, dict) and not all(re.fullmatch(r"[^=\0]+", str(name)) for name in value):
            raise ValueError("it takes names, as in A,B, or a map, as in {A: 1}")
        return value
