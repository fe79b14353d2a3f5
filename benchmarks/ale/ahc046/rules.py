from itertools import product
from random import Random

from benchmarks.ale.answers import STEPS, Solver, WrongAnswer, letter, lines, pairs

SIDE, STOPS, MOST_ACTIONS = 20, 40, 1600


def generate(rng: Random) -> str:
    return lines((SIDE, STOPS), *rng.sample(list(product(range(SIDE), repeat=2)), STOPS))


def play(case: str, solver: Solver) -> int:
    numbers = list(map(int, case.split()[2:]))
    here, *targets = zip(numbers[::2], numbers[1::2], strict=True)
    board = set(product(range(SIDE), repeat=2))
    free = set(board)
    reached = 0
    actions = pairs(solver(case), MOST_ACTIONS)
    for turn, (action, direction) in enumerate(actions, 1):
        down, right = STEPS[letter(direction, "UDLR")]
        ahead = here[0] + down, here[1] + right
        if letter(action, "MSA") == "A":
            if ahead not in board:
                raise WrongAnswer(f"action {turn} alters a cell off the board")
            free ^= {ahead}
            continue
        if action == "M" and ahead not in free:
            raise WrongAnswer(f"action {turn} moves into a block or off the board")
        while ahead in free:
            here, ahead = ahead, (ahead[0] + down, ahead[1] + right)
            if action == "M":
                break
        if reached < len(targets) and here == targets[reached]:
            reached += 1
    return STOPS + MOST_ACTIONS - len(actions) if reached == len(targets) else reached + 1
