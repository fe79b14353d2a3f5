from random import Random

import numpy as np

from benchmarks.ale.answers import Solver, WrongAnswer, integers, lines

MEAN_WEIGHT = 100_000


def generate(rng: Random) -> str:
    """The last line has the weights, which the solver does not see."""
    items = rng.randint(30, 100)
    groups, weighings = rng.randint(2, items // 4), round(items * 2 ** rng.uniform(1, 5))
    weights: list[int] = []
    while len(weights) < items:
        if (weight := rng.expovariate(1 / MEAN_WEIGHT)) <= MEAN_WEIGHT * items / groups:
            weights.append(max(round(weight), 1))
    return lines([items, groups, weighings], weights)


def play(case: str, solver: Solver) -> int:
    news, hidden = case.splitlines(keepends=True)
    (items, groups, weighings), weights = map(int, news.split()), np.array(hidden.split(), np.int64)
    for _ in range(weighings):
        numbers = integers(solver(news, last=False), 0, items - 1)
        sizes, chosen = numbers[:2].tolist(), numbers[2:]
        if len(sizes) < 2 or not all(sizes) or not sum(sizes) == len(chosen) == len(set(chosen.tolist())):
            raise WrongAnswer("a weighing must be two counts above 0, and then that many different items")
        lead = weights[chosen[: sizes[0]]].sum() - weights[chosen[sizes[0] :]].sum()
        news = f"{'=><'[np.sign(lead)]}\n"
    shares = integers(solver(news), 0, groups - 1)
    if len(shares) != items:
        raise WrongAnswer(f"it gave a group for {len(shares)} items, and there are {items}")
    return 1 + round(100 * float(np.bincount(shares, weights, groups).std()))
