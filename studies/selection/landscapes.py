"""Three scores for a list of numbers between 0 and 1, and the scripted proposer that changes such a list."""

import math
import random

START = [0.1] * 8
_TARGET = [0.3, 0.8, 0.55, 0.9, 0.35, 0.7, 0.45, 0.65]
_SWITCH = 0.2


def bowl(genes: list[float]) -> float:
    """Smooth, with one peak. The score is how many decimal places the squared error has lost."""
    return -math.log10(1e-12 + sum((gene - target) ** 2 for gene, target in zip(genes, _TARGET, strict=True)))


def ripples(genes: list[float]) -> float:
    """Rastrigin's function, which has many local peaks. The best score is 0."""
    offsets = [6 * (gene - target) for gene, target in zip(genes, _TARGET, strict=True)]
    return -sum(offset**2 + 10 * (1 - math.cos(2 * math.pi * offset)) for offset in offsets)


def trap(genes: list[float]) -> float:
    """Deceptive. The first gene picks one of two methods, and each method is tuned by genes of its own.

    The start's method gains quickly, up to 1. The other begins lower, and goes up to 2.
    """
    errors = [abs(gene - target) for gene, target in zip(genes, _TARGET, strict=True)]
    return 1 - sum(errors[1:3]) / 2 if genes[0] < _SWITCH else 2 - 0.75 * sum(errors[3:])


LANDSCAPES = {"bowl": bowl, "ripples": ripples, "trap": trap}


def source_of(genes: list[float], landscape: str) -> str:
    """Returns the program. In the trap, its text shows the method, as that of a real program would."""
    method = "first fit, in one pass" if genes[0] < _SWITCH else "simulated annealing with restarts"
    return f"GENES = {genes}\n" + (f"METHOD = {method!r}\n" if landscape == "trap" else "")


def mutated(genes: list[float], rng: random.Random) -> list[float]:
    """Moves one gene, or now and then more, by a step whose size is between 0.02 and 0.6."""
    child = list(genes)
    while child == genes or rng.random() < 0.3:
        index = rng.randrange(len(child))
        step = rng.gauss(0, math.exp(rng.uniform(math.log(0.02), math.log(0.6))))
        child[index] = round(min(max(child[index] + step, 0), 1), 4)
    return child
