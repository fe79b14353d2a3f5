from random import Random

from scipy.cluster.hierarchy import DisjointSet

from benchmarks.ale.answers import STEPS, Solver, WrongAnswer, letter, lines

LEFT, UP, RIGHT, DOWN = 1, 2, 4, 8
_OPPOSITES = dict(zip("UDLR", "DURL", strict=True))


def generate(rng: Random) -> str:
    side = rng.randint(6, 10)
    tiles, gap = [0] * side**2, side**2 - 1
    joints, joined = [joint for joint in _joints(side) if joint[1] != gap], DisjointSet(range(gap))
    for first, second, outwards, inwards in rng.sample(joints, len(joints)):
        if joined.merge(first, second):
            tiles[first] |= outwards
            tiles[second] |= inwards
    last = ""
    for _ in range(2 * side**3):
        last = rng.choice([way for way in STEPS if _OPPOSITES[way] != last and _beside(gap, way, side) is not None])
        gap = _slide(tiles, gap, last, side)
    rows = ("".join(f"{tile:x}" for tile in tiles[start : start + side]) for start in range(0, side**2, side))
    return lines([side, 2 * side**3], *([row] for row in rows))


def play(case: str, solver: Solver) -> int:
    first, second, *rows = case.split()
    side, limit, tiles = int(first), int(second), [int(digit, 16) for digit in "".join(rows)]
    moves, gap = "".join(solver(case)), tiles.index(0)
    if len(moves) > limit:
        raise WrongAnswer(f"it printed {len(moves)} moves, and the limit is {limit}")
    for move in moves:
        gap = _slide(tiles, gap, letter(move, "UDLR"), side)
    joined, on_cycles = DisjointSet(range(side**2)), [gap]
    for one, other, outwards, inwards in _joints(side):
        if tiles[one] & outwards and tiles[other] & inwards and not joined.merge(one, other):
            on_cycles.append(one)
    largest = max((len(part) for part in joined.subsets() if part.isdisjoint(on_cycles)), default=0)
    return round(500_000 * (2 - len(moves) / limit if largest == side**2 - 1 else largest / (side**2 - 1)))


def _joints(side: int) -> list[tuple[int, int, int, int]]:
    """Returns each pair of neighbouring cells, and the line that each of them needs to meet the other."""
    across = [(cell, cell + 1, RIGHT, LEFT) for cell in range(side**2) if (cell + 1) % side]
    return across + [(cell, cell + side, DOWN, UP) for cell in range(side**2 - side)]


def _beside(cell: int, way: str, side: int) -> int | None:
    row, column = cell // side + STEPS[way][0], cell % side + STEPS[way][1]
    return row * side + column if 0 <= row < side and 0 <= column < side else None


def _slide(tiles: list[int], gap: int, way: str, side: int) -> int:
    """Moves the gap, and returns its new cell."""
    other = _beside(gap, way, side)
    if other is None:
        raise WrongAnswer(f"its move {way} takes the gap off the board")
    tiles[gap], tiles[other] = tiles[other], 0
    return other
