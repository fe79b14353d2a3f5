"""Prepares a fork server to run Triton kernels with no GPU: in the interpreter, or only as far as the compiler.

Triton reads its mode when it is imported, so each has a server of its own. These interfaces are internal to Triton.
"""

import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from benchmarks.kernels import runner
from benchmarks.kernels.cases import SHARED_BYTES


def interpret() -> None:
    """Makes Triton run kernels in its interpreter, and records each launch."""
    os.environ["TRITON_INTERPRET"] = "1"
    _install_fake_driver()
    from triton.runtime.interpreter import InterpretedFunction

    run = InterpretedFunction.run

    def noted(kernel: Any, *arguments: Any, **options: Any) -> Any:
        runner.launches.append((kernel.fn.__name__, 0))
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
        if built.metadata.shared > SHARED_BYTES[runner.target.architecture]:
            raise OutOfResources(built.metadata.shared, SHARED_BYTES[runner.target.architecture], "shared memory")
        runner.launches.append((kernel.fn.__name__, built.metadata.shared))
        return built

    JITFunction.run = compiled


def _install_fake_driver() -> None:
    """Gives Triton a driver for a card on which all configurations are equally fast."""
    from triton.backends.compiler import GPUTarget
    from triton.runtime import driver

    def benchmark(call: Callable[[], object], **options: object) -> list[float]:
        call()
        return [1.0] * 3

    driver.set_active(
        SimpleNamespace(
            get_current_device=lambda: 0,
            get_current_stream=lambda device: 0,
            get_current_target=lambda: GPUTarget("cuda", runner.target.architecture, 32),
            utils=SimpleNamespace(
                get_device_properties=lambda device: {"max_shared_mem": SHARED_BYTES[runner.target.architecture]}
            ),
            get_benchmarker=lambda: benchmark,
        )
    )
