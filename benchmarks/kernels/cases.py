"""The cases that each operator is tested and timed on. TriMul's are those of the GPU MODE leaderboard."""

from collections.abc import Callable
from typing import NamedTuple

HIDDEN = 128

_H100_BYTES_PER_MICROSECOND = 3.35e6
_H100_FLOP_PER_MICROSECOND = 989e6


class Case(NamedTuple):
    side: int
    seed: int
    batch: int = 1
    dim: int = 0
    masked: bool = False
    cauchy: bool = False

    def __str__(self) -> str:
        if not self.dim:
            return f"N={self.side}"
        masked = ", masked" if self.masked else ""
        cauchy = ", Cauchy" if self.cauchy else ""
        return f"N={self.side}, bs={self.batch}, dim={self.dim}{masked}{cauchy}"


class Suite(NamedTuple):
    name: str
    tests: tuple[Case, ...]
    benchmarks: tuple[Case, ...]
    tolerance: float
    """The tolerance of each element, both relative and absolute."""
    floor: Callable[[Case], float]
    """The microseconds that an H100's memory and tensor cores need at their nominal rates."""
    largest_on_cpu: int

    def on_cpu(self) -> "Suite":
        """Returns the suite for a CPU: the small tests, and the benchmarks at an eighth of their side."""
        benchmarks = tuple(case._replace(side=case.side // 8) for case in self.benchmarks)
        return self._replace(benchmarks=benchmarks).up_to(self.largest_on_cpu)

    def up_to(self, side: int) -> "Suite":
        tests, benchmarks = (tuple(c for c in cases if c.side <= side) for cases in (self.tests, self.benchmarks))
        return self._replace(tests=tests, benchmarks=benchmarks)


def _trimul_floor(case: Case) -> float:
    pairs = case.batch * case.side**2
    flop = pairs * HIDDEN * (12 * case.dim + 2 * case.side)
    return max(8 * pairs * case.dim / _H100_BYTES_PER_MICROSECOND, flop / _H100_FLOP_PER_MICROSECOND)


TRIMUL = Suite(
    "trimul",
    tests=(
        Case(32, 9371, 1, 128),
        Case(32, 1092, 1, 128, masked=True),
        Case(64, 2291, 2, 256),
        Case(64, 210284, 2, 256, masked=True),
        Case(128, 81934, 1, 768),
        Case(256, 1932, 1, 128),
        Case(256, 10432, 1, 128, masked=True),
        Case(768, 731, 2, 128),
        Case(1024, 53121, 1, 384, masked=True),
        Case(1024, 31, 1, 768),
        Case(1024, 4921, 1, 768, masked=True),
        Case(32, 937321, 1, 128, cauchy=True),
        Case(64, 2291, 2, 256, cauchy=True),
        Case(128, 8134, 1, 768, cauchy=True),
        Case(256, 932, 1, 128, cauchy=True),
        Case(768, 31, 2, 128, cauchy=True),
        Case(1024, 5321, 1, 384, masked=True, cauchy=True),
        Case(1024, 491, 1, 768, masked=True, cauchy=True),
    ),
    benchmarks=(
        Case(256, 9371, 2, 128),
        Case(768, 381, 1, 128, cauchy=True),
        Case(256, 2301, 2, 384, masked=True),
        Case(512, 12819, 1, 128),
        Case(1024, 381, 1, 128, cauchy=True),
        Case(768, 481, 1, 384, masked=True),
        Case(1024, 23291, 1, 384),
    ),
    tolerance=0.02,
    floor=_trimul_floor,
    largest_on_cpu=128,
)

VECADD = Suite(
    "vecadd",
    tests=(Case(256, 42), Case(512, 123), Case(1024, 456), Case(2048, 789)),
    benchmarks=(Case(1024, 1001), Case(2048, 1002), Case(4096, 1003), Case(8192, 1004)),
    tolerance=1e-3,
    floor=lambda case: 2 * case.side**2 / _H100_BYTES_PER_MICROSECOND,  # one tensor, as the others may be in the cache
    largest_on_cpu=1024,
)

SHARED_BYTES = {80: 166_912, 86: 101_376, 89: 101_376, 90: 232_448}
"""The most shared memory that a kernel may use, by compute capability: A100; RTX 30 and A10; RTX 40 and L4; H100."""
