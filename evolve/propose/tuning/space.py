"""The marked constants of a source, as the coordinates that an optimiser moves."""

from collections.abc import Iterable

from evolve.source.languages import Language
from evolve.source.numbers import Numeral, read_numeral
from evolve.source.project_marks import genome_of

Setting = tuple[float, ...]
"""A value for each constant of a `Space`."""


class Space:
    """All the settings of a source's marked constants. A point has a coordinate from 0 to 1 for each constant."""

    def __init__(self, source: str, language: Language) -> None:
        self._genome = genome_of(source, None, language)
        marked = self._genome.constants if self._genome.has_marks else []
        self._constants = [constant for constant in marked if constant.range.low < constant.range.high]
        self._literals = [constant.value for constant in self._constants]
        self._numerals = [read_numeral(literal) or Numeral(0) for literal in self._literals]
        self.ranges = [constant.range for constant in self._constants]
        self.start: Setting = tuple(numeral.value for numeral in self._numerals)
        """The setting that the source has. It is empty if there is nothing to tune."""
        self.problems = self._genome.problems
        """A message for each mark that could not be read."""

    def setting_at(self, point: Iterable[float]) -> Setting:
        return tuple(span.value_at(float(position)) for span, position in zip(self.ranges, point, strict=True))

    def point_of(self, setting: Setting) -> list[float]:
        return [span.position_of(value) for span, value in zip(self.ranges, setting, strict=True)]

    def source(self, setting: Setting) -> str:
        """Returns the source with this setting."""
        for constant, literal in zip(self._constants, self._written(setting), strict=True):
            constant.value = literal
        return self._genome.source

    def changes(self, before: Setting, after: Setting) -> list[str]:
        """Returns a phrase for each constant that differs, such as "DEPTH from 2 to 3"."""
        rows = zip(self._constants, self._written(before), self._written(after), strict=True)
        return [f"{constant.name} from {old} to {new}" for constant, old, new in rows if old != new]

    def _written(self, setting: Setting) -> list[str]:
        """Returns each value in the style of its literal. A value that has not changed keeps its spelling."""
        rows = zip(setting, self._numerals, self._literals, strict=True)
        return [literal if value == numeral.value else numeral.write(value) for value, numeral, literal in rows]
