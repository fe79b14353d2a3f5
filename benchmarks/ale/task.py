"""The tasks `ale:ahcNNN`: a class for each problem's folder."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import ClassVar, Literal

from pydantic import Field
from rich.console import RenderableType

from benchmarks.ale import builtin, duel, official, picture, problem
from benchmarks.ale.verdicts import Verdict, gain
from evolve.api import Executor, Fault, Job, Language, Picture, Result, Run, Sandbox, Section, Task

_LARGEST_SOURCE = 512 * 1024
_HASH_MARKER = re.compile(r"^[ \t]*#[ \t]*EVOLVE-BLOCK-.*", re.MULTILINE)
"""A block marker written as a `#` comment. Other frameworks write these in C++ too, where they do not compile."""
_OWN_TIME_LIMIT = re.compile(
    r"\b(?!(?:define|ifn?def|undef|defined|if|elif|return|else|case|and|or|not)\b)[A-Za-z_]\w*[ \t]+TIME_LIMIT_MS\b"
    r"|\bTIME_LIMIT_MS\s*(?:=(?!=)|\{)"
)
"""Matches where a program declares something with our macro's name, after a type or before a value."""
_COMMENT_OR_STRING = re.compile(r'//.*|/\*[\s\S]*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"')


class AleSettings(Section):
    judge: Literal["auto", "official", "builtin"] = "auto"
    cases: int = Field(50, ge=1, le=10_000)
    private_cases: int = Field(150, ge=1, le=10_000)
    """The number of held-out cases of the built-in judge. The official judge uses the contest's cases."""
    confirm_cases: int = Field(0, ge=0, le=10_000)
    """The most fresh cases on which a child must beat the best program in order to replace it. 0 asks for no proof."""
    time_limit: float | None = Field(None, ge=0.05, le=600)
    """The seconds allowed for each case. By default it is the contest's limit."""
    compiler: str = "g++"


class AleTask(Task[AleSettings]):
    Settings = AleSettings
    checks = (builtin.check_compiler, official.check_package)
    rivals_only_confirm = True
    problem: ClassVar[problem.Problem]

    def __init__(self, settings: AleSettings) -> None:
        super().__init__(settings)
        self.rivals = 1 if settings.confirm_cases else 0

    def starts(self) -> Mapping[str, str]:
        return {"default": self.problem.text(f"initial_program{self.problem.extension}")}

    def brief(self) -> str:
        statement = self.problem.text("statement.md")
        if self.problem.sign > 0:
            fitness = "its mean score, in which a rejected case counts as 0"
        else:
            fitness = "its mean score, negated because less is better, and one rejected case forfeits it"
        return (
            f"{statement.strip()}\n\nWrite one C++20 file that uses the standard library alone and one thread, reads"
            f" standard input and prints to standard output. A case allows 1 GiB and {self._time_limit:g} s, with no"
            " grace; the macro TIME_LIMIT_MS holds that limit, so take your timing from it. The program runs on"
            f" {self.settings.cases} cases, and its fitness is {fitness}."
        )

    def prepare(self, say: Callable[[str], None]) -> AleSettings:
        judge = self.settings.judge
        name = self.problem.name
        package = official.check_package()
        if judge == "auto":
            judge = "official" if package.ok else "builtin"
        if judge == "official":
            if not package.ok:
                raise Fault(f"judging {name} needs ale_bench, which is {package.detail}")
            say(f"Starting ale_bench for {name}; it builds its tools in Docker.")
            say(official.private_duration(self.problem))
        elif not self.elsewhere:
            compiler = builtin.check_compiler(self.settings.compiler)
            if not compiler.ok:
                raise Fault(compiler.detail)
        return self.settings.model_copy(update={"judge": judge, "time_limit": self._time_limit})

    def evaluate(self, job: Job, sandbox: Sandbox) -> Result:
        result = self._judge(job, sandbox)
        is_child = job.to_beat is not None
        if not (is_child and job.rivals and result.score is not None and result.score >= job.rivals[-1].score):
            return result
        return duel.confirm(self.problem, job, result, partial(self._verdicts, sandbox), self.settings.confirm_cases)

    def _verdicts(self, sandbox: Sandbox, source: str, seeds: Sequence[int]) -> Iterator[Verdict]:
        limit = self._time_limit
        source = _as_compiled(source, limit)
        if self.settings.judge == "official":
            return self._official.verdicts(source, seeds)
        compiler = self.settings.compiler
        return builtin.verdicts(self.problem, source, seeds, sandbox=sandbox, compiler=compiler, time_limit=limit)

    def _judge(self, job: Job, sandbox: Sandbox) -> Result:
        settings = self.settings
        officially_private = job.holdout and settings.judge == "official"
        limit = self.problem.time_limit if officially_private else self._time_limit
        source = _as_compiled(job.source, limit)
        if len(source.encode(errors="replace")) > _LARGEST_SOURCE:
            return Result.failure("invalid", f"it is larger than the limit of {_LARGEST_SOURCE // 1024} KiB")
        if officially_private:
            return official.judge_privately(self.problem, source)
        if settings.judge == "official":
            return self._official.judge(source)
        cases = settings.private_cases if job.holdout else settings.cases
        return builtin.judge(
            self.problem,
            source,
            sandbox,
            compiler=settings.compiler,
            cases=cases,
            time_limit=limit,
            private=job.holdout,
        )

    async def conclude(self, run: Run, executor: Executor) -> RenderableType | None:
        status = run.status()
        best, start = (
            standing.holdout.metrics.get("case_scores", ()) if standing and standing.holdout else ()
            for standing in (status.best, status.start)
        )
        found = gain(self.problem, best, start)
        if not found or status.best == status.start:
            return None
        return f"On the held-back cases, evolution gained {found}. The interval is paired, at 95%."

    def pictures(self, run: Run) -> Iterator[Picture]:
        return picture.pictures(self.problem, run)

    @property
    def _time_limit(self) -> float:
        return self.settings.time_limit or self.problem.time_limit

    @cached_property
    def _official(self) -> official.PublicJudge:
        return official.PublicJudge(self.problem, self.settings.cases, self._time_limit)


def _as_compiled(source: str, time_limit: float) -> str:
    """Returns the source without `#` markers, and with our macro unless it declares that name itself."""
    source = _HASH_MARKER.sub("", source)
    if _OWN_TIME_LIMIT.search(_COMMENT_OR_STRING.sub(" ", source)):
        return source
    return f"#define TIME_LIMIT_MS {round(time_limit * 1000)}\n#line 1\n{source}"


def __getattr__(name: str) -> type[AleTask]:
    """Returns the task class of the problem `name`. The entry points load their classes through this."""
    if name not in problem.NAMES:
        raise AttributeError(name)
    found = problem.load(name)
    defaults = found.defaults | {"task.confirm_cases": 50}
    traits = {"problem": found, "defaults": defaults, "language": Language(found.extension)}
    return type(name, (AleTask,), traits | {"__doc__": f"ALE-Bench: {found.title}."})
