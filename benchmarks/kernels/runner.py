"""Runs inside the sandbox: makes inputs, calls the kernel between two timestamps, and returns parts of its output.

A request is JSON: the name of a method of `Bench`, and its arguments. An answer is JSON, or float32 values.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

from benchmarks import programs
from benchmarks.kernels import operators
from benchmarks.kernels.cases import Case
from evolve.sandbox import Channel

launches: list[tuple[str, int]] = []
"""The Triton kernels that the last call launched with no GPU, each with its bytes of shared memory if compiled."""
target = SimpleNamespace(architecture=90)
"""The card that Triton compiles for when there is no GPU."""


class Bench:
    def __init__(self) -> None:
        self._kernel: Callable[[Any], Any] = lambda data: torch.empty(0)  # the judge times it as the overhead
        self._operator = self._device = ""
        self._data = self._output = None
        self._harness = _harness()

    def open(self, operator: str, device: str, architecture: int) -> dict[str, Any]:
        target.architecture = architecture
        _offer_the_leaderboards_modules()
        self._operator = operator
        self._device = device
        os.environ |= {"TRITON_HOME": os.environ["HOME"], "TORCHINDUCTOR_COMPILE_THREADS": "1"}
        torch.zeros(1, device=device)
        return {}

    def load(self, source: str) -> dict[str, Any]:
        self._kernel = programs.load(source.encode(errors="replace"), "custom_kernel")
        return {}

    def prepare(self, *case: Any) -> dict[str, Any]:
        self._data = self._output = None
        self._data = operators.generate(self._operator, Case(*case), self._device)
        if self._device == "cuda":
            torch.cuda.synchronize()
        return {}

    def call(self) -> dict[str, Any]:
        launches.clear()
        if self._device == "cuda":
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            output = self._kernel(self._data)
            torch.cuda.synchronize()  # work on any other stream counts too
            end.record()
            end.synchronize()
            micros = 1000 * start.elapsed_time(end)
        else:
            began = time.process_time_ns()
            output = self._kernel(self._data)
            micros = (time.process_time_ns() - began) / 1000
        if type(output) is not torch.Tensor:  # a subclass could put off its work until it is read
            raise programs.Refused(f"custom_kernel() must return a plain torch.Tensor, not {type(output).__name__}")
        if threading.active_count() > 1:
            raise programs.Refused("it left a thread running")
        if _harness() != self._harness:
            raise programs.Refused("it patched the timer or the harness")
        self._output = output
        return {"micros": micros, "output": operators.describe(output), "launches": launches[:1000]}

    def read(self, start: int, count: int) -> bytes:
        assert self._output is not None
        self._output = self._output.contiguous()
        return _raw(self._output.view(-1)[start : start + count])

    def probe(self, seed: int) -> bytes:
        return _raw(operators.probe(self._output, seed))


def serve(channel: Channel) -> None:
    bench = Bench()
    while True:
        method, *arguments = json.loads(channel.receive())
        try:
            answer = getattr(bench, method)(*arguments)
        except BaseException as error:  # noqa: BLE001 (SystemExit is reported like any other exception)
            answer = programs.failure(error)
        channel.send(answer if isinstance(answer, bytes) else json.dumps(answer).encode())


def _offer_the_leaderboards_modules() -> None:
    """Its submissions import two names for annotations from `task`, and some a switch for cuDNN from `utils`."""
    names = {"task": {"input_t": tuple, "output_t": torch.Tensor}, "utils": {"DisableCuDNNTF32": nullcontext}}
    for name, members in names.items():
        vars(sys.modules.setdefault(name, ModuleType(name))).update(members)


def _raw(values: torch.Tensor) -> bytes:
    return bytes(values.detach().float().cpu().numpy().data)


def _harness() -> list[object]:
    """Returns the functions that a program may not replace. The judge's own clock catches subtler tampering."""
    event = torch.cuda.Event
    timers = (time.process_time_ns, time.perf_counter, torch.cuda.synchronize, event, event.record, event.elapsed_time)
    ours = (vars(sys.modules[__name__]), vars(Bench), vars(operators))
    return [*timers, torch.randn, torch.rand, json.dumps, *(x for names in ours for x in names.values() if callable(x))]
