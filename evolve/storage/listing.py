"""A run's programs as rows, for `evolve list` and for pandas."""

from pathlib import Path
from typing import Any

from evolve.errors import UserError
from evolve.records import Program
from evolve.storage.run import Run
from evolve.system.files import AnyPath


def list_programs(path: AnyPath, *, top: int | None = None) -> list[dict[str, Any]]:
    """Returns a row for each program, the start included, best first. `pandas.json_normalize` makes a table of them."""
    if top is not None and top < 1:
        raise UserError(f"top must be at least 1, not {top}")
    with Run(Path(path)) as run, run.store.snapshot():
        programs, times = run.store.programs(), run.store.times()
        hints = {str(hint.id): hint.text for hint in run.store.hints()}
        front = {program.id for program in run.front()}
    scored = sorted((program for program in programs if program.scored), key=lambda program: program.rank)
    rest = sorted((program for program in programs if not program.scored), key=lambda program: program.id)

    def row(program: Program) -> dict[str, Any]:
        result = program.result
        return {
            "id": program.id,
            "parent": program.parent_id,
            "status": result.status if result else "waiting",
            "score": result.score if result else None,
            "metrics": result.metrics if result else {},
            "origin": program.origin,
            "seconds": times.get(program.id),
            "on_front": program.id in front,
            "reasoning": program.reasoning,
            "message": result.message if result else "",
            "hints": [hints[number] for number in program.draws.get("hints", "").split(", ") if number in hints],
        }

    return list(map(row, (scored + rest)[:top]))
