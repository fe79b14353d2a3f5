"""The constants that mutation and tuning may change in a project of several files."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from evolve import project
from evolve.project import File
from evolve.source import blocks
from evolve.source.grammar import Grammar, Tree
from evolve.source.languages import Language, language_of
from evolve.source.marks import Constant, Genome


class _Marks(NamedTuple):
    constants: tuple[Constant, ...]
    are_marked: bool
    problems: tuple[str, ...]


class ProjectGenome(Genome):
    """The constants of the files that may change. If any file marks a constant, only marked ones count."""

    def __init__(self, source: str) -> None:
        self._files = project.files_of(source)
        marks = {name: _marks_of(self._files[name]) for name in blocks.free_files(source)}
        self.has_marks = any(each.are_marked for each in marks.values())
        self.problems = [problem for each in marks.values() for problem in each.problems]
        self.terms: list[Tree] = []
        self._terms_end = None
        self._originals = {name: each.constants for name, each in marks.items() if each.are_marked == self.has_marks}
        self.constants = [
            Constant(each.name, each.value, each.range, each.line, each.span)
            for originals in self._originals.values()
            for each in originals
        ]

    @property
    def source(self) -> str:
        files, start = dict(self._files), 0
        for name, originals in self._originals.items():
            present = self.constants[start : start + len(originals)]
            start += len(originals)
            if any(now.value != before.value for now, before in zip(present, originals, strict=True)):
                genome = Genome(files[name].text, None, language_of(files[name]))
                genome.constants = present
                files[name] = files[name]._replace(text=genome.source)
        return project.join(files.values())


def genome_of(source: str, grammar: Grammar | None, language: Language) -> Genome:
    return ProjectGenome(source) if project.is_project(source) else Genome(source, grammar, language)


@lru_cache(maxsize=4 * project.MOST_FILES)
def _marks_of(file: File) -> _Marks:
    genome = Genome(file.text, None, language_of(file))
    constants = tuple(replace(constant, name=f"{constant.name} in {file.name}") for constant in genome.constants)
    return _Marks(constants, genome.has_marks, tuple(f"{problem}, in {file.name}" for problem in genome.problems))
