"""Stand-ins for Egaroucid4, NTest and a GTP engine that requires passes. A file `faults` lists how each move fails."""

import re
import sys
import time
from pathlib import Path

from tests import reference
from tests.fake_egaroucid import misbehave, note


def egaroucid4():
    while True:
        words = [sys.stdin.readline().strip() for _ in range(11)]
        if not words[0]:  # it never exits on end of input
            time.sleep(0.05)
            continue
        note(" ".join(words[1:3]))
        print("noise " * 2000, file=sys.stderr, flush=True)
        discs = {divmod(at, 8): int(symbol) for at, symbol in enumerate("".join(words[3:])) if symbol != "."}
        print(misbehave() or "{} {} 0.5".format(*reference.legal(discs, int(words[0]), 8)[0]), flush=True)


def strict_gtp():
    from othello.notation import format_moves, parse_moves
    from othello.position import Position

    for line in sys.stdin:
        command, *arguments = line.split()
        answer = "= "
        if command == "boardsize":
            position, turn = Position.after(size=int(arguments[0])), "black"
        elif command in ("play", "genmove") and arguments[0] != turn:
            answer = "? wrong colour"
        elif command in ("play", "genmove"):
            move = arguments[1] if command == "play" else format_moves(position.legal_squares()[:1])
            note(move)
            position = position if move == "pass" else position.play(parse_moves(move)[0])
            turn = "white" if turn == "black" else "black"
            answer += (misbehave() or move.upper()) if command == "genmove" else ""
        print(f"chatter\n{answer}\n", flush=True)


def ntest():
    """Like NTest, it needs its files in its working folder, a depth before `go`, and every pass in the game."""
    assert sys.argv[1:] == ["x"] and Path("coefficients/JAa.cof").exists()
    note(f"book {Path('parameters.txt').read_text().splitlines()[1].split()[6]}")
    print("Ntest version as of Jan 1 2020\nBeginning standard test", flush=True)
    for line in sys.stdin:
        if line.startswith("ping"):
            print(line.replace("ping", "pong"), end="", flush=True)
        elif line.startswith("set depth"):
            note(depth := line.strip())
        elif line.startswith("set game"):
            discs, colour = reference.start(8), 0
            for side, move in re.findall(r"\]([BW])\[(..)", line):
                assert side == "BW"[colour]
                if move == "PA":
                    note("pass")
                else:
                    discs = reference.play(discs, colour, (int(move[1]) - 1, "ABCDEFGH".index(move[0])))
                colour = 1 - colour
        elif line.startswith("go"):
            row, col = reference.legal(discs, colour, 8)[0]
            move = misbehave() or f"{'ABCDEFGH'[col]}{row + 1}"
            print(f"status {depth}\nsearch F5 1.0 0 4\n=== {move}{['', '/1.5/0.1', ' -1.00 0.0'][row % 3]}", flush=True)
