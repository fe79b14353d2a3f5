"""The `evolve` commands as functions, and what extensions need. Bad input raises `UserError`; a breakdown, `Fault`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from evolve.assembly import prepare, read_source, read_starts
from evolve.configure import configure
from evolve.errors import Fault, UserError
from evolve.executor import Executor, complete
from evolve.grammar import Form, Grammar, Range
from evolve.inputs import AnyPath
from evolve.languages import Language
from evolve.launch import resume, run
from evolve.loop import DiscoveryController
from evolve.machine import taking_turns
from evolve.models import LLMInterface, PromptTooLong
from evolve.parcels import Parcel
from evolve.progress import SILENT, Observer, TerminalObserver
from evolve.prompts import ContextBuilder, Plan
from evolve.records import Completion, Job, Program, Prompt, Result, Rival, Status
from evolve.report.build import keep_current, write_report
from evolve.report.page import Picture, asset, bars, render
from evolve.run import REPORT, RUNS, Measure, Run, RunStatus, Standing, read_program, recent_runs
from evolve.sandbox import Caps, Profile, Sandbox
from evolve.selection import ProgramDatabase, Sample
from evolve.settings import MUTATION, ModelSettings, SearchSettings, Section
from evolve.study.running import conduct
from evolve.study.summary import Summary
from evolve.task import Check, Task, do_job, executor_for

__all__ = [
    "Caps", "Check", "Completion", "ContextBuilder", "DiscoveryController", "Executor", "Fault", "Form", "Grammar",
    "Job", "LLMInterface", "Language", "Measure", "ModelSettings", "Observer", "Parcel", "Picture", "Plan", "Profile",
    "Program", "ProgramDatabase", "Prompt", "PromptTooLong", "Range", "Result", "Rival", "Run", "RunStatus", "Sample",
    "Sandbox", "SearchSettings", "Section", "Standing", "Status", "Summary", "Task", "TerminalObserver", "UserError",
    "asset", "bars", "evaluate", "export", "render", "report", "resume", "run", "status", "study", "taking_turns",
]  # fmt: skip


def status(path: AnyPath) -> RunStatus:
    with Run(Path(path)) as opened:
        return opened.status()


def report(
    path: AnyPath | None = None, out: AnyPath | None = None, *, watch: bool = False, observer: Observer = SILENT
) -> Path:
    """Write the report of a run, or of the latest one, and say where. `watch` keeps it current until the run ends."""
    if not (path := path or next(iter(recent_runs()), None)):
        raise UserError(f"there is no run under {RUNS}/; name one, or start one with `evolve run`")
    with Run(Path(path)) as opened:
        target = Path(out or opened.path / REPORT)
        if target.suffix.lower() not in (".html", ".htm"):
            raise UserError(f"a report is an HTML file, so its name must end in .html, and {target} does not")
        try:
            if watch:
                keep_current(opened, target, observer.note)
        finally:
            write_report(opened, target)
    return target


def evaluate(
    task: AnyPath,
    program: AnyPath,
    *,
    holdout: bool = False,
    config: AnyPath | None = None,
    settings: Mapping[str, Any] | None = None,
    ray: str | None = None,
    observer: Observer = SILENT,
) -> Result:
    """Judge a file, `RUN`, `RUN@ID` or one of the task's starting programs, as a run with these settings would."""
    unasked = {**(settings or {}), "model.names": MUTATION}  # judging calls no model, so none need be offered
    chosen, loaded = prepare(configure(task, config, unasked, observer.note), ray, observer)
    if holdout and not loaded.holds_out:
        raise UserError(f"{task} has no held-out cases; leave out --holdout")
    source = read_source(str(program), loaded)

    async def judge(executor: Executor) -> Result:
        job = Job(executor.name_for(chosen.task_name), source, chosen.task_settings, chosen.seed, holdout)
        for start in read_starts(chosen, loaded)[:1] if loaded.rivals else ():
            first = await executor.run(do_job, replace(job, source=start.source))
            job = replace(job, rivals=(Rival(1, start.source, first.score),) if first.score is not None else ())
        return await executor.run(do_job, job)

    with executor_for(loaded, 1, chosen.sandbox, ray) as executor:
        return complete(judge(executor))


def export(program: AnyPath) -> str:
    """The source of `RUN@ID`, or of the best program of `RUN`."""
    return read_program(str(program))[1]


def study(
    file: AnyPath,
    out: AnyPath | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    ray: str | None = None,
    observer: Observer = SILENT,
) -> Summary:
    """Do the runs of a study that `out` lacks, and write its tables and plots. `settings` changes the shared ones."""
    return conduct(Path(file), Path(out or RUNS / "studies" / Path(file).stem), settings or {}, ray, observer)
