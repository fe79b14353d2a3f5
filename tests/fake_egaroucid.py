"""Stands in for Egaroucid for Console, quirks included. Files beside it script its faults and log its commands."""

import os
import sys
import time
from pathlib import Path

from tests import reference

HERE = Path(sys.argv[0]).parent


def note(line):
    with (HERE / "log").open("a") as log:
        print(line, file=log)


def misbehave():
    """Each line of `faults` spoils one answer; `ok` lets one pass."""
    script = HERE / "faults"
    fault, *rest = (script.read_text().split() if script.exists() else []) or ["ok"]
    script.write_text(" ".join(rest))
    if fault == "die":
        sys.exit(1)
    if fault == "stall":
        time.sleep(600)
    return None if fault == "ok" else fault


def main():
    note(f"start {os.getpid()} {' '.join(sys.argv[1:])}")
    if not (HERE / "resources/eval.egev2").exists():
        print("[ERROR] [FATAL] can't open eval resources/eval.egev2", file=sys.stderr)
        sys.exit(0)
    discs, colour = reference.start(8), 0
    while True:
        print("> " * 2000, end="", file=sys.stderr, flush=True)  # soon blocks, unless it is drained
        command, *arguments = sys.stdin.readline().split() or ["wait"]
        if command == "wait":  # it never exits on end of input
            time.sleep(0.05)
        elif command == "version":
            print("Egaroucid for Console 7.8.0 Linux x64 SIMD (GCC)\n  @license  GPL-3.0 license\n", flush=True)
        elif command == "setboard":
            if [len(argument) for argument in arguments] != [64, 1]:
                print("[ERROR] invalid argument", file=sys.stderr)
                continue
            discs = {divmod(index, 8): "XO".index(cell) for index, cell in enumerate(arguments[0]) if cell != "-"}
            colour = "XO".index(arguments[1])
        elif command == "go":
            moves = [f"{'abcdefgh'[col]}{row + 1}" for row, col in reference.legal(discs, colour, 8)]
            print(misbehave() or (moves or ["ps" if reference.legal(discs, 1 - colour, 8) else "??"])[-1], flush=True)
        else:
            note(" ".join([command, *arguments]))
            if command == "quit":
                return
