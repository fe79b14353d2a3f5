"""Reads and writes `results.jsonl`. It has a line for each rated run, which is all that a study needs of it."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from evolve.errors import UserError
from evolve.storage import jsonl

RESULTS = "results.jsonl"
FORMAT = 1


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
    """Returns the stored outcomes, and repairs an unfinished last line. Call it only with the study's lock held."""
    outcomes = [_parse(line, where) for line, where in jsonl.read_lines(path)] if path.exists() else []
    jsonl.prepare_to_append(path)
    return outcomes


def append(path: Path, outcome: Outcome) -> None:
    jsonl.append(path, [outcome.model_dump()])


def _parse(line: str, where: str) -> Outcome:
    try:
        values = json.loads(line)
    except (ValueError, RecursionError):
        values = None
    if isinstance(values, dict) and values.get("format", FORMAT) != FORMAT:
        raise UserError(f"{where} is not in format {FORMAT}, which this release reads; upgrade othello-arena")
    try:
        return Outcome.model_validate(values)
    except ValidationError:
        raise UserError(f"{where} is not a run's result; delete that line") from None
