"""Describes a candidate's games in words, as feedback for the next prompt."""

from collections import Counter
from collections.abc import Mapping, Sequence

from arena.play.sandboxed import SandboxedProgram
from arena.play.series import Tally


def usage(stages: Sequence[tuple[str, Tally]], clock_ms: int, *, program: SandboxedProgram | None = None) -> str:
    """Returns lines that give the losses by opponent and reason, the time used, and the first illegal or late move.

    `program` is the candidate, which must have been closed. It adds the time by phase, and what the candidate printed.
    """
    lines = []
    for opponent, tally in stages:
        lost = Counter(game.reason for game, margin in zip(tally.games, tally.margins, strict=True) if margin < 0)
        if lost:
            lines.append(f"Losses to {opponent}: {', '.join(f'{n} by {reason}' for reason, n in lost.items())}.")
    sides = [side for _, tally in stages for side in tally.sides]
    times = [side.micros / 1000 for side in sides]
    lines.append(
        f"Time used in a game: {sum(times) / len(times):.1f} ms on average, {max(times):.1f} at most, of {clock_ms}."
    )
    if program and program.game.phases and program.micros_by_ply.total():
        lines.append(_describe_time(program.micros_by_ply, program.game.phases))
    faults = [side.detail for side in sides if side.detail]
    if faults:
        lines.append(f"A fault: {faults[0]}")
    if program:
        lines.append(
            program.describe_output()
            or "It printed nothing. What it prints in its last game, such as the depth that it reaches, is shown here."
        )
    return "\n".join(lines)


def phase_of(phases: Mapping[str, int], ply: int) -> str:
    return [name for name, first in phases.items() if ply >= first][-1]


def _describe_time(micros_by_ply: Counter[int], phases: Mapping[str, int]) -> str:
    spent = dict.fromkeys(phases, 0)
    for ply, micros in micros_by_ply.items():
        spent[phase_of(phases, ply)] += micros
    total = micros_by_ply.total()
    return f"Of that time: {', '.join(f'{micros / total:.0%} in {phase}' for phase, micros in spent.items())}."
