"""Othello by walking rays over a dict of squares: slow, and the definition of correct."""

DIRECTIONS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


def start(size):
    m = size // 2
    return {(m - 1, m - 1): 1, (m, m): 1, (m, m - 1): 0, (m - 1, m): 0}


def flips(discs, colour, square):
    if square in discs:
        return []
    turned = []
    for down, right in DIRECTIONS:
        run, at = [], (square[0] + down, square[1] + right)
        while discs.get(at) == 1 - colour:
            run.append(at)
            at = (at[0] + down, at[1] + right)
        if discs.get(at) == colour:
            turned += run
    return turned


def legal(discs, colour, size):
    return [(row, col) for row in range(size) for col in range(size) if flips(discs, colour, (row, col))]


def play(discs, colour, square):
    return discs | dict.fromkeys([square, *flips(discs, colour, square)], colour)


def perft(discs, colour, size, depth):
    if depth == 0:
        return 1
    if moves := legal(discs, colour, size):
        return sum(perft(play(discs, colour, move), 1 - colour, size, depth - 1) for move in moves)
    return perft(discs, 1 - colour, size, depth - 1) if legal(discs, 1 - colour, size) else 1
