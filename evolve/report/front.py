"""The report's picture of the Pareto front."""

from collections.abc import Iterator, Sequence

from evolve.pareto import Front
from evolve.records import Picture, Program
from evolve.report.page import OWN, render

_MOST_DOTS = 2000


def pictures(objectives: Sequence[str], programs: list[Program]) -> Iterator[Picture]:
    front = Front(objectives)
    if len(objectives) < 2:
        return
    for program in programs:
        front.add(program)
    if not front.programs:
        return
    on_front = {program.id for program in front.programs}
    others = [program for program in programs if program.id not in on_front and not front.missing(program)]
    values = {
        program.id: [objective.value(program) or 0 for objective in front.objectives]
        for program in others[-_MOST_DOTS:] + front.programs
    }
    spans = [(min(axis), max(axis)) for axis in zip(*values.values(), strict=True)]

    def place(point: list[float], axis: int) -> float:
        low, high = spans[axis]
        return (point[axis] - low) / (high - low) if high > low else 0.5

    dots = [(key, place(point, 0), place(point, 1), key in on_front) for key, point in values.items()]
    names = [f"{each.name} ({'less' if each.minimised else 'more'} is better)" for each in front.objectives]
    rows = [(program.id, values[program.id]) for program in front.programs]
    caption = "The gold programs are those that no other beats in every objective. The chart has the first two."
    yield Picture("Pareto front", render(OWN, "front", names=names, spans=spans, dots=dots, rows=rows), caption)
