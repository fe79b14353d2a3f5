"""Prepares a fork server to run Triton kernels with no GPU: in the interpreter, or only as far as the compiler.

Triton reads its mode when it is imported, so each has a server of its own. These interfaces are internal to Triton.
"""

import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from benchmarks.kernels.runner import launches

H100_SHARED_BYTES = 232_448


def interpret() -> None:
    """Makes Triton run kernels in its interpreter, and records each launch."""
    os.environ["TRITON_INTERPRET"] = "1"
    _install_fake_driver()
    from triton.runtime.interpreter import InterpretedFunction

    run = InterpretedFunction.run

    def noted(kernel: Any, *arguments: Any, **options: Any) -> Any:
        launches.append((kernel.fn.__name__, 0))
        return run(kernel, *arguments, **options)

    InterpretedFunction.run = noted


def compile_only() -> None:
    """Makes Triton compile kernels without running them, and records each launch.

    The compiler accepts any amount of shared memory, so this raises a real launch's error, which autotuning skips.
    """
    _install_fake_driver()
    from triton.runtime import JITFunction, OutOfResources

    run = JITFunction.run

    def compiled(kernel: Any, *arguments: Any, **options: Any) -> Any:
        built = run(kernel, *arguments, **options | {"warmup": True})
        if built.metadata.shared > H100_SHARED_BYTES:
            raise OutOfResources(built.metadata.shared, H100_SHARED_BYTES, "shared memory")
        launches.append((kernel.fn.__name__, built.metadata.shared))
        return built

    JITFunction.run = compiled


def _install_fake_driver() -> None:
    """Gives Triton a driver for an H100 on which all configurations are equally fast."""
    from triton.backends.compiler import GPUTarget
    from triton.runtime import driver

    def benchmark(call: Callable[[], object], **options: object) -> list[float]:
        call()
        return [1.0] * 3

    driver.set_active(
        SimpleNamespace(
            get_current_device=lambda: 0,
            get_current_stream=lambda device: 0,
            get_current_target=lambda: GPUTarget("cuda", 90, 32),
            get_benchmarker=lambda: benchmark,
        )
    )
