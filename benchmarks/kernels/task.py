"""The tasks `trimul` and `vecadd`. PyTorch is imported only once one of them is used."""

import gc
import os
import shlex
import shutil
import sys
import sysconfig
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from importlib.resources import files
from importlib.util import find_spec
from itertools import chain, count
from pathlib import Path
from statistics import geometric_mean
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from benchmarks.kernels.cases import TRIMUL, VECADD, Case, Suite
from benchmarks.replies import Rejected
from evolve.api import (
    Check,
    Fault,
    Job,
    Picture,
    Result,
    Run,
    Sandbox,
    Section,
    Task,
    UserError,
    bars,
    measure_repeatedly,
    taking_turns,
)

_BUDGETS = {"cuda": 10.0, "cpu": 0.2}
_WARM_UP_SECONDS = 0.1


class KernelSettings(Section):
    device: Literal["auto", "cuda", "cpu"] = "auto"
    largest: int | None = Field(None, ge=1)
    """Cases with a larger N than this are left out."""
    budget: float | None = Field(None, gt=0, le=1e4)
    """Seconds of timed calls for each case. The default is 10 on a GPU, and 0.2 on the CPU."""
    repeats: int = Field(1, ge=1, le=1000)
    """The most times that a kernel is timed, each in a new process. Above 1, a new best must lead beyond the noise."""
    timeout: float = Field(300, gt=0, le=1e6)
    """The seconds that one call may take, including any compiling."""
    gpu_name: str = ""
    """What the prompt calls the GPU. By default it is the name of the GPU found."""
    architecture: Annotated[Literal[80, 86, 89, 90], BeforeValidator(int)] = 90
    """With no GPU, the compute capability that Triton kernels are compiled for."""


def check_packages() -> Check:
    if missing := [name for name in ("torch", "triton") if not find_spec(name)]:
        remedy = f"run `{shlex.quote(sys.executable)} -m pip install 'othello-arena[kernels]'`"
        return Check("kernels", None, f"trimul and vecadd need {' and '.join(missing)}; {remedy}")
    return Check("kernels", True, "torch and triton are installed")


def check_launcher_tools() -> Check:
    """On a GPU, Triton compiles a launcher in C for each kernel. Without these, every candidate would be blamed."""
    missing = [] if any(shutil.which(name, path=os.defpath) for name in ("gcc", "clang")) else ["gcc"]
    missing += [] if Path(sysconfig.get_path("include"), "Python.h").exists() else ["Python.h"]
    if missing:
        return Check("Triton", None, f"on a GPU it needs {' and '.join(missing)}; try `apt install gcc python3-dev`")
    return Check("Triton", True, "a C compiler and Python.h are installed, for its launchers")


def _free_gpu_memory() -> None:
    """PyTorch keeps the memory of the references for its next use, and no other process could have it until then."""
    import torch

    if torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()


class KernelTask(Task[KernelSettings]):
    Settings = KernelSettings
    entry = "custom_kernel"
    defaults: ClassVar[Mapping[str, Any]] = {"task.repeats": 5}
    rivals_only_confirm = True
    checks = (check_packages, check_launcher_tools)
    full_suite: ClassVar[Suite]
    untimed_score: ClassVar[float]
    """The score of a correct kernel that no GPU has timed."""

    def __init__(self, settings: KernelSettings) -> None:
        super().__init__(settings)
        self.holds_out = settings.repeats > 1  # timings that selection never saw
        self.rivals = 1 if settings.repeats > 1 else 0

    @abstractmethod
    def rate(self, micros: list[float], sandbox: Sandbox) -> dict[str, float]:
        """Returns the metrics, including `combined_score`, given the mean time of each benchmark."""

    @property
    def gpu(self) -> bool:
        return self.settings.device != "cpu"

    def starts(self) -> Mapping[str, str]:
        names = ("triton", "pytorch") if self.settings.device == "cuda" else ("pytorch", "triton")
        folder = files(f"{__package__}.starts")
        return {name: (folder / f"{self.full_suite.name}_{name}.py").read_text("utf-8") for name in names}

    def brief(self) -> str:
        suite = self._suite
        if self.settings.device == "cuda":
            machine = f"It runs on {self.settings.gpu_name}, and may use PyTorch and Triton."
        else:
            machine = "There is no GPU: use PyTorch, which is timed on one CPU core. A Triton kernel earns no speed."
        return (
            f"{(files(__package__) / f'{suite.name}.md').read_text('utf-8')}\n{machine} Every element must be within"
            f" rtol = atol = {suite.tolerance:g} of a reference, and every call has new values, weights included. It is"
            f" tested on: {'; '.join(map(str, suite.tests))}. It is timed on: {'; '.join(map(str, suite.benchmarks))}."
        )

    def prepare(self, say: Callable[[str], None]) -> KernelSettings:
        packages = check_packages()
        if not packages.ok:
            raise Fault(packages.detail)
        import torch

        device = self.settings.device
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        elif device == "cuda" and not torch.cuda.is_available():
            raise Fault(f"PyTorch {torch.__version__} finds no GPU; check the driver, or use --set task.device=cpu")
        self.settings = self.settings.model_copy(update={"device": device})
        if device == "cuda":
            if not (tools := check_launcher_tools()).ok:
                raise Fault(f"Triton cannot run: {tools.detail}")
            self.settings = self.settings.model_copy(update={"gpu_name": self.settings.gpu_name or self._machine})
        if not (self._suite.tests and self._suite.benchmarks):
            raise UserError(f"task.largest={self.settings.largest} leaves nothing to test or to time; raise it")
        if device == "cpu":
            say("No GPU is used: PyTorch is timed on the CPU on small cases, and Triton is checked but not timed.")
        return self.settings

    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        with taking_turns(f"GPU {os.environ.get('CUDA_VISIBLE_DEVICES', '0')}") if self.gpu else nullcontext():
            try:
                # One test is enough for a trial: it never joins the run, and its timed calls are checked as well.
                tests = self._suite.tests[:1] if job.trial else self._suite.tests
                micros = self.measure(job.source, sandbox, tests)
                return self._repeated(job, micros, sandbox) if micros else self._compiled(job.source, sandbox)
            except Rejected as rejection:
                return rejection.result
            finally:
                _free_gpu_memory()

    def pictures(self, run: Run) -> Iterator[Picture]:
        if timed := {label: result for label, result in run.featured().items() if result.attachments}:
            series = {label: result.attachments["micros"] for label, result in timed.items()}
            judge = next(iter(timed.values())).metrics["judge"]
            yield bars("Cases", series, "{:,.1f} µs", f"Each has its own scale, and is {judge}.")

    def measure(self, source: str, sandbox: Sandbox, tests: Sequence[Case] | None = None) -> list[float]:
        """Returns each benchmark's microseconds, or none if the kernel ran in Triton's interpreter.

        The kernel must first pass `tests`, which by default are all of the suite's.
        """
        from benchmarks.kernels.judge import candidate

        settings = self.settings
        suite = self._suite
        with candidate(sandbox, source, suite, settings.device, settings.timeout) as program:
            for case in suite.tests if tests is None else tests:
                program.test(case)
            if program.launches:
                return []
            program.time(suite.benchmarks[0], _WARM_UP_SECONDS)
            return [program.time(case, settings.budget or _BUDGETS[settings.device]) for case in suite.benchmarks]

    def _repeated(self, job: Job, first: list[float], sandbox: Sandbox) -> Result:
        """Times a kernel again, for as long as it may be the best."""
        if self.settings.repeats == 1:
            return self._timed(first, sandbox)
        timings = chain([first], (self.measure(job.source, sandbox, tests=()) for _ in count()))
        result = measure_repeatedly(lambda _: self._timed(next(timings), sandbox), job, self.settings.repeats)
        metrics = result.metrics
        return replace(result, message=f"{metrics['geom_mean_us']:,.1f} µs, {result.message} ({metrics['judge']})")

    def _timed(self, micros: list[float], sandbox: Sandbox) -> Result:
        suite = self._suite
        mean = geometric_mean(micros)
        scale = "" if suite == self.full_suite else ", on small cases"
        judge = f"timed on {self._machine}{scale}" + ("; not a GPU score" if self.settings.device == "cpu" else "")
        metrics = self.rate(micros, sandbox) | self._facts(judge) | {"geom_mean_us": mean}
        times = dict(zip(map(str, suite.benchmarks), micros, strict=True))
        feedback = "\n".join(f"{case}: {time:,.1f} µs" for case, time in times.items())
        return Result(
            "ok", metrics["combined_score"], metrics, f"{mean:,.1f} µs ({judge})", feedback, {"micros": times}
        )

    def _compiled(self, source: str, sandbox: Sandbox) -> Result:
        """Compiles a Triton kernel for every shape that a GPU would see, and returns an untimed result."""
        from benchmarks.kernels.judge import candidate

        full = self.full_suite
        with candidate(sandbox, source, full, "meta", self.settings.timeout, self.settings.architecture) as program:
            for case in full.benchmarks + full.tests:
                program.run(case)
        card = f"sm_{self.settings.architecture}"
        judge = f"{len(self._suite.tests)} small cases in Triton's interpreter, and compiled for {card}; not timed"
        shared = max(program.launches.values(), default=0)
        metrics = {"combined_score": self.untimed_score, "geom_mean_us": None, "shared_bytes": shared}
        feedback = "\n".join(f"{name[:80]}: {size:,} bytes of shared memory" for name, size in program.launches.items())
        return Result("ok", self.untimed_score, metrics | self._facts(judge), f"correct ({judge})", feedback[:2000])

    def _facts(self, judge: str) -> dict[str, Any]:
        return {"correctness": 1.0, "device": self.settings.device, "judge": judge}

    @property
    def _suite(self) -> Suite:
        suite = self.full_suite.on_cpu() if self.settings.device == "cpu" else self.full_suite
        return suite.up_to(self.settings.largest) if self.settings.largest else suite

    @property
    def _machine(self) -> str:
        import torch

        return str(torch.cuda.get_device_name()) if self.settings.device == "cuda" else "the CPU"


class TriMulTask(KernelTask):
    """A fast kernel for AlphaFold's triangle multiplicative update."""

    full_suite = TRIMUL
    untimed_score = 0.0

    def rate(self, micros: list[float], sandbox: Sandbox) -> dict[str, float]:
        return {"combined_score": 3000 / geometric_mean(micros)}


class VecAddTask(KernelTask):
    """A kernel that adds two matrices: the smallest task on TriMul's harness."""

    full_suite = VECADD
    untimed_score = 0.3

    def rate(self, micros: list[float], sandbox: Sandbox) -> dict[str, float]:
        try:
            plain = self.measure(self.starts()["pytorch"], sandbox)
        except Rejected as error:
            raise Fault(f"PyTorch's own addition could not be timed: {error}") from None
        speedup = min(geometric_mean(plain) / geometric_mean(micros), 10)
        return {"combined_score": self.untimed_score + speedup, "speedup": speedup}
