"""`results.jsonl`: a line for each rated run. A line is all that a study needs of its run."""

import json
import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from evolve.errors import UserError
from evolve.inputs import read_text, write_whole

RESULTS = "results.jsonl"
FORMAT = 1

_LARGEST = 1 << 28


class Point(BaseModel):
    """The best program so far, and what the run had spent by then."""

    seconds: float
    candidates: int
    tokens: int
    program: int | None
    rating: float | None
    """None if no program had a score yet, or the best one failed to be rated."""


class Outcome(BaseModel):
    format: int = FORMAT
    arm: str
    seed: int
    label: str
    curve: list[Point] = Field(min_length=1)
    settings: dict[str, Any]


def recover(path: Path) -> list[Outcome]:
    """For the writer. A last line that a crash cut short is dropped, so that the next one starts on its own."""
    *lines, last = (read_text(path, _LARGEST) if path.exists() else "").split("\n")
    outcomes = [_parse(line, f"line {n} of {path}") for n, line in enumerate(lines, 1) if line.strip()]
    if last:
        if _is_json(last):
            outcomes.append(_parse(last, f"the last line of {path}"))
            lines.append(last)
        write_whole(path, "".join(f"{line}\n" for line in lines))
    return outcomes


def append(path: Path, outcome: Outcome) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(outcome.model_dump()) + "\n")
        file.flush()
        os.fsync(file.fileno())


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


def _parse(line: str, where: str) -> Outcome:
    values = json.loads(line) if _is_json(line) else None
    if isinstance(values, dict) and values.get("format", FORMAT) != FORMAT:
        raise UserError(f"{where} is not in format {FORMAT}, which this release reads; upgrade othello-arena")
    try:
        return Outcome.model_validate(values)
    except ValidationError:
        raise UserError(f"{where} is not a run's result; delete that line") from None
