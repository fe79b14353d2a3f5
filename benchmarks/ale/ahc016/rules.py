from random import Random

import numpy as np

from benchmarks.ale.answers import Solver, WrongAnswer, integer, lines

QUERIES = 100


def generate(rng: Random) -> str:
    """The last line is the seed of the queries, which the solver does not see."""
    return lines([rng.randint(10, 100), f"{rng.randint(0, 40) / 100:.2f}"], [rng.getrandbits(63)])


def play(case: str, solver: Solver) -> int:
    count, noise, seed = case.split()
    size = integer(solver(lines([count, noise]), last=False), 4, 100)
    pairs = np.triu_indices(size, 1)
    graphs = ["".join(solver("", last=False)) for _ in range(int(count))]
    for graph in graphs:
        if len(graph) != len(pairs[0]) or graph.strip("01"):
            raise WrongAnswer(f"it printed {graph[:40]!r} where a graph of {len(pairs[0])} zeros and ones belongs")
    rng, errors = np.random.RandomState(int(seed) % 2**32), 0  # whose numbers are the same in every version of numpy
    for query, sent in enumerate(rng.randint(len(graphs), size=QUERIES).tolist(), 1):
        edges = np.zeros((size, size), np.uint8)
        edges[pairs] = np.frombuffer(graphs[sent].encode(), np.uint8) ^ (rng.rand(len(pairs[0])) < float(noise))
        order = rng.permutation(size)
        received = (edges | edges.T)[order][:, order][pairs].tobytes().decode()
        errors += integer(solver(f"{received}\n", last=query == QUERIES), 0, len(graphs) - 1) != sent
    return round(1e9 * 0.9**errors / size)
