from random import Random

from benchmarks.ale.answers import Solver, WrongAnswer, integers, lines, pairs

BOXES, STACKS, MOST_OPERATIONS = 200, 10, 5000


def generate(rng: Random) -> str:
    order = rng.sample(range(1, BOXES + 1), BOXES)
    height = BOXES // STACKS
    return lines((BOXES, STACKS), *(order[start : start + height] for start in range(0, BOXES, height)))


def play(case: str, solver: Solver) -> int:
    stacks = [list(map(int, line.split())) for line in case.splitlines()[1:]]
    home = {box: stack for stack in stacks for box in stack}
    operations = pairs(solver(case), MOST_OPERATIONS)
    boxes = integers([box for box, _ in operations], 1, BOXES).tolist()
    places = integers([place for _, place in operations], 0, STACKS).tolist()
    cost = 0
    smallest = 1
    for turn, (box, place) in enumerate(zip(boxes, places, strict=True), 1):
        if box < smallest:
            raise WrongAnswer(f"operation {turn} names box {box}, which is gone")
        stack = home[box]
        load = stack[stack.index(box) :]
        del stack[-len(load) :]
        if place:
            stacks[place - 1] += load
            home |= dict.fromkeys(load, stacks[place - 1])
            cost += len(load) + 1
        elif load == [smallest]:
            smallest += 1
        else:
            raise WrongAnswer(f"operation {turn} carries out box {box}, which is covered or not the smallest")
    if any(stacks):
        raise WrongAnswer(f"box {smallest} is never carried out")
    return max(1, 10_000 - cost)
