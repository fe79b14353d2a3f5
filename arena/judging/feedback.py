"""Describes a candidate's games in words, as feedback for the next prompt."""

from collections import Counter
from collections.abc import Sequence

from arena.judging.phases import PHASES, phase_of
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
    if program and program.micros_by_empties.total():
        lines.append(_describe_time(program.micros_by_empties))
    faults = [side.detail for side in sides if side.detail]
    if faults:
        lines.append(f"A fault: {faults[0]}")
    if program:
        lines.append(
            program.describe_output()
            or "It printed nothing. What it prints in its last game, such as the depth that it reaches, is shown here."
        )
    return "\n".join(lines)


def describe(stages: Sequence[tuple[str, Tally]], clock_ms: int, *, program: SandboxedProgram | None = None) -> str:
    """Returns the lines of `usage`, followed by an analysis of the games of the last stage."""
    from arena.judging.mistakes import describe_mistakes  # it loads the compiled search, which few commands need

    return "\n".join([usage(stages, clock_ms, program=program), *describe_mistakes(*stages[-1])])


def _describe_time(micros_by_empties: Counter[int]) -> str:
    spent = dict.fromkeys(PHASES, 0)
    for empties, micros in micros_by_empties.items():
        spent[phase_of(empties)] += micros
    total = micros_by_empties.total()
    return f"Of that time: {', '.join(f'{micros / total:.0%} in {phase}' for phase, micros in spent.items())}."
