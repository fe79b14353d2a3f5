"""Stand-ins for Egaroucid4 and for a GTP engine that requires passes. A file `faults` lists how each move fails."""

import sys
import time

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
