"""Checks and times a kernel from outside its process. The reference, the statistics and the verdict stay here."""

import json
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean, median, stdev
from typing import Any

import torch
from pydantic import Field

from benchmarks.kernels import operators
from benchmarks.kernels.cases import Case, Suite
from benchmarks.replies import Rejected, Reply, ask, read
from evolve.api import Fault
from evolve.sandbox import Caps, Profile, Sandbox, SandboxedProcess

_BASE = Profile(
    "benchmarks.kernels.runner:serve",
    libraries=("torch", "triton"),
    subprocesses=True,
    caps=Caps(8192, 256, 1024, output_mb=80),
)
_PROFILES = {
    "cuda": replace(_BASE, preloaded=("triton",), gpu=True, caps=replace(_BASE.caps, memory_mb=32_768)),
    "cpu": replace(_BASE, warm_up="benchmarks.kernels.without_gpu:interpret"),
    "meta": replace(_BASE, warm_up="benchmarks.kernels.without_gpu:compile_only"),
}
_CHUNK = 1 << 22
_FEWEST_SAMPLES, _MOST_SAMPLES, _ERROR_WANTED = 3, 100, 0.001
_OVERHEAD_SHARE = 12
"""Making inputs and checking outputs may stretch a case's budget this many times."""
_COLD_MICROS = 200
"""The allowance for cold caches. A call's overhead may be this much, plus twice the time of an empty call."""


class _Call(Reply):
    micros: float = Field(0, ge=0, allow_inf_nan=False)
    output: str = ""
    launches: list[tuple[str, int]] = Field(default_factory=list)


class Candidate:
    """A loaded program. Its methods raise `Rejected`."""

    def __init__(self, process: SandboxedProcess, suite: Suite, device: str, timeout: float, architecture: int) -> None:
        self.launches: dict[str, int] = {}
        """The most shared memory that each of its Triton kernels was compiled for. It is filled only with no GPU."""
        self._process = process
        self._suite = suite
        self._device = device
        self._timeout = timeout
        try:
            read(Reply, self._ask("open", suite.name, device, architecture))
            self._slack = 2 * median(self._call()[1] for _ in range(9)) + _COLD_MICROS
        except Rejected as error:
            raise Fault(f"PyTorch cannot use {device} in the sandbox ({error}); try --sandbox none") from None

    def load(self, source: str) -> None:
        read(Reply, self._ask("load", source))

    def run(self, case: Case) -> tuple[_Call, int]:
        """Calls the kernel on new inputs. Returns its own report, and the microseconds taken by the judge's clock."""
        read(Reply, self._ask("prepare", *case))
        return self._call()

    def test(self, case: Case) -> None:
        """Checks every element of the kernel's output against the reference."""
        expected = self._expect(case, self.run(case)[0]).reshape(-1)
        for start in range(0, len(expected), _CHUNK):
            self._compare(case, self._ask("read", start, _CHUNK), expected[start : start + _CHUNK])

    def time(self, case: Case, budget: float) -> float:
        """Returns the mean microseconds, once its standard error is under 0.1% or `budget` seconds are spent."""
        self._sample(case)  # the first call may compile
        claims: list[float] = []  # by the timer in the candidate's process
        bounds: list[float] = []  # by the judge's clock, less the allowance for overhead
        samples: list[float] = []
        deadline = time.monotonic() + _OVERHEAD_SHARE * budget
        while len(samples) < _FEWEST_SAMPLES or not (
            stdev(samples) / len(samples) ** 0.5 < _ERROR_WANTED * fmean(samples)
            or len(samples) == _MOST_SAMPLES
            or sum(samples) > budget * 1e6
            or time.monotonic() > deadline
        ):
            claimed, observed = self._sample(case)
            claims.append(claimed)
            bounds.append(observed - self._slack)
            samples.append(max(claims[-1], bounds[-1]))
        if median(claims) < median(bounds) / 2 - self._slack:
            raise Rejected(f"on {case} its timer said {median(claims):.0f} µs, and the judge's {median(bounds):.0f} µs")
        floor = self._suite.floor(case) * self._share_of_floor
        if fmean(samples) < floor:
            raise Rejected(f"on {case} it took {fmean(samples):.1f} µs, and the hardware needs {floor:.1f} µs")
        return fmean(samples)

    def _sample(self, case: Case) -> tuple[float, int]:
        """Times one call on secret new inputs, then checks random elements. Returns the claimed and observed times."""
        case = case._replace(seed=secrets.randbits(62))
        call, observed = self.run(case)
        probe_seed = secrets.randbits(62)
        values = self._ask("probe", probe_seed)
        self._compare(case, values, operators.probe(self._expect(case, call), probe_seed))
        return call.micros, observed

    def _call(self) -> tuple[_Call, int]:
        call = read(_Call, self._ask("call"))
        for name, shared in call.launches:
            self.launches[name] = max(self.launches.get(name, 0), shared)
        return call, self._process.used

    def _expect(self, case: Case, call: _Call) -> torch.Tensor:
        expected = operators.reference(self._suite.name, operators.generate(self._suite.name, case, self._device))
        if call.output != operators.describe(expected):
            raise Rejected(f"on {case} it returned {call.output[:200]}, not {operators.describe(expected)}")
        return expected

    def _compare(self, case: Case, raw: bytes, expected: torch.Tensor) -> None:
        if len(raw) != 4 * len(expected):
            raise Rejected(f"on {case} its output could not be read")
        values = torch.frombuffer(bytearray(raw), dtype=torch.float32).to(self._device)
        expected = expected.float()
        wrong = ~((values - expected).abs() <= self._suite.tolerance * (1 + expected.abs()))  # so NaN is wrong
        if wrong.any():
            raise Rejected(
                f"on {case}, {int(wrong.sum())} of {len(wrong)} elements checked are wrong;"
                f" the first is {values[wrong][0]:.6g}, not {expected[wrong][0]:.6g}"
            )

    def _ask(self, *request: Any) -> bytes:
        self._process.reset_clock()
        return ask(self._process, json.dumps(request).encode(), self._timeout)

    @property
    def _share_of_floor(self) -> float:
        """The share of a floor to enforce. The floors are an H100's, and a later GPU may be several times faster."""
        return 1 if self._device == "cpu" or "H100" in torch.cuda.get_device_name() else 0.2


@contextmanager
def candidate(
    sandbox: Sandbox, source: str, suite: Suite, device: str, timeout: float, architecture: int = 90
) -> Iterator[Candidate]:
    """Loads a program into a sandboxed process.

    On the device `meta`, tensors have shapes and no values, and Triton kernels are compiled for `architecture`.
    """
    with sandbox.spawn(_PROFILES[device]) as process:
        loaded = Candidate(process, suite, device, timeout, architecture)
        loaded.load(source)
        yield loaded
