"""The parts of one task's folder, and which of them a candidate may not read."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evolve.storage.project_folders import read_folder
from evolve.tasks.folders import environment, layout


@dataclass(frozen=True)
class Contents:
    folder: Path
    evaluator: Path
    starts: list[Path]
    holds_out: bool
    also_private: tuple[Path, ...] = ()

    @property
    def folders(self) -> list[Path]:
        """The task's folder, and the evaluator's if that is another."""
        return list(dict.fromkeys([self.folder, self.evaluator.parent]))

    @property
    def private(self) -> list[Path]:
        return [*(path for folder in self.folders for path in layout.private_entries(folder)), *self.also_private]

    @property
    def held_out(self) -> list[Path]:
        paths = (folder / layout.HELD_OUT for folder in self.folders if self.holds_out)
        return [each for path in paths if path.exists() for each in dict.fromkeys((path, path.resolve()))]

    @cached_property
    def start_data(self) -> dict[str, Path]:
        """The files of a starting folder that are not text, by their names in it. Every version gets them."""
        return {name: start / name for start in self.starts[:1] if start.is_dir() for name in read_folder(start)[1]}

    @cached_property
    def requirements(self) -> Path | None:
        return environment.find_requirements([*self.folders, *filter(Path.is_dir, self.starts[:1])])
