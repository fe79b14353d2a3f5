"""The `evolve` commands as functions, and what extensions need.

Bad input raises `UserError`, and a breakdown raises `Fault`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evolve import state
from evolve.config.settings import MUTATION, ModelSettings, SearchSettings, Section
from evolve.confirmation import Confirmation, Lead
from evolve.errors import BudgetSpent, Fault, UserError
from evolve.execution.concurrency import gather, run_concurrently, run_to_completion
from evolve.execution.executor import Executor
from evolve.launch.assembly import check_kind, prepare, read_source, read_starts
from evolve.launch.configure import configure
from evolve.launch.dry_run import DryRun, dry_run
from evolve.launch.forking import fork
from evolve.launch.from_functions import optimise
from evolve.launch.resuming import resume
from evolve.launch.start import run
from evolve.launch.steering import add, hint
from evolve.loop.discovery import DiscoveryController
from evolve.project import is_project
from evolve.propose.base import Child, Proposer
from evolve.propose.llm.models import LLMInterface, PromptTooLong
from evolve.propose.llm.prompts import ContextBuilder
from evolve.propose.plan import Plan
from evolve.records import Completion, Job, Learning, Picture, Program, Prompt, Result, Rival, Status
from evolve.report.build import keep_current, write_report
from evolve.report.comparison import comparison
from evolve.report.page import asset, bars, page, render
from evolve.sandbox import Caps, Profile, Sandbox
from evolve.search.selection import ProgramDatabase, Sample
from evolve.source.grammar import Form, Grammar, Range
from evolve.source.languages import Language
from evolve.storage import jsonl
from evolve.storage.listing import list_programs
from evolve.storage.project_folders import write_folder
from evolve.storage.run import (
    REPORT,
    RUN_AT_ID,
    RUNS,
    Measure,
    Run,
    RunStatus,
    Standing,
    is_running,
    read_program,
    recent_runs,
)
from evolve.study.running import conduct
from evolve.study.summary import Summary
from evolve.system.bundles import FileBundle
from evolve.system.files import AnyPath, expand_home, read_text, save, write_atomically
from evolve.system.machine import taking_turns
from evolve.tasks.base import Check, Task
from evolve.tasks.folders.template import new_task
from evolve.tasks.jobs import executor_for
from evolve.tasks.learning import learn, learns
from evolve.tasks.repeats import measure_repeatedly, measurements_in
from evolve.ui.progress import SILENT, Observer, TerminalObserver

Parcel = FileBundle
"""The name that this class had in release 1."""

__all__ = [
    "RUN_AT_ID",
    "AnyPath",
    "BudgetSpent",
    "Caps",
    "Check",
    "Child",
    "Completion",
    "Confirmation",
    "ContextBuilder",
    "DiscoveryController",
    "DryRun",
    "Executor",
    "Fault",
    "FileBundle",
    "Form",
    "Grammar",
    "Job",
    "LLMInterface",
    "Language",
    "Lead",
    "Learning",
    "Measure",
    "ModelSettings",
    "Observer",
    "Parcel",
    "Picture",
    "Plan",
    "Profile",
    "Program",
    "ProgramDatabase",
    "Prompt",
    "PromptTooLong",
    "Proposer",
    "Range",
    "Result",
    "Rival",
    "Run",
    "RunStatus",
    "Sample",
    "Sandbox",
    "SearchSettings",
    "Section",
    "Standing",
    "Status",
    "Summary",
    "Task",
    "TerminalObserver",
    "UserError",
    "add",
    "asset",
    "bars",
    "compare",
    "dry_run",
    "evaluate",
    "expand_home",
    "export",
    "fork",
    "gather",
    "hint",
    "is_running",
    "jsonl",
    "learn",
    "learns",
    "list_programs",
    "measure_repeatedly",
    "measurements_in",
    "new_task",
    "optimise",
    "page",
    "read_program",
    "read_text",
    "recent_runs",
    "render",
    "report",
    "resume",
    "run",
    "run_concurrently",
    "run_to_completion",
    "save",
    "status",
    "study",
    "taking_turns",
    "write_atomically",
]  # fmt: skip


def status(path: AnyPath) -> RunStatus:
    with Run(Path(path)) as opened:
        return opened.status()


def report(
    path: AnyPath | None = None, out: AnyPath | None = None, *, watch: bool = False, observer: Observer = SILENT
) -> Path:
    """Write the report of a run, or of the latest one, and say where. `watch` keeps it current until the run ends."""
    path = path or next(iter(recent_runs()), None)
    if not path:
        raise UserError(f"there is no run under {RUNS}/; name one, or start one with `evolve run`")
    with Run(Path(path)) as opened:
        target = _html_file(out or opened.path / REPORT)
        try:
            if watch:
                keep_current(opened, target, observer.note)
        finally:
            write_report(opened, target)
    return target


def compare(paths: Sequence[AnyPath], out: AnyPath | None = None) -> Path:
    """Write a page that lays runs side by side, by default `comparison.html`, and say where."""
    target = _html_file(out or "comparison.html")
    distinct = {Path(path).resolve(): Path(path) for path in paths}
    if len(distinct) < 2:
        raise UserError("a comparison needs two different runs or more")
    save(target, comparison(list(distinct.values())))
    return target


def _html_file(name: AnyPath) -> Path:
    if Path(name).suffix.lower() not in (".html", ".htm"):
        raise UserError(f"a report is an HTML file, so its name must end in .html, and {name} does not")
    return Path(name)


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
    flags = {**(settings or {}), "model.names": MUTATION}  # so that the models of a task's config are not suggested
    chosen, loaded = prepare(configure(task, config, flags, observer.note), ray, observer)
    if holdout and not loaded.holds_out:
        raise UserError(f"{task} has no held-out cases; leave out --holdout")
    source = read_source(str(program), loaded)
    check_kind(str(program), source, loaded)

    async def judge(executor: Executor) -> Result:
        job = Job(chosen.task_name, source, chosen.task_settings, chosen.seed, holdout)
        if loaded.scores_by_comparison and (starts := read_starts(chosen, loaded)):
            start = state.attach(starts[0].program.source, starts[0].state)
            first = await executor.evaluate(replace(job, source=start))
            job = replace(job, rivals=(Rival(1, start, first.score),) if first.score is not None else ())
        return await executor.evaluate(job)

    with executor_for(loaded, 1, chosen.sandbox, ray) as executor:
        return run_to_completion(judge(executor))


def export(program: AnyPath, out: AnyPath | None = None) -> str:
    """Returns the source of `RUN@ID`, or of the best program of `RUN`, followed by any state that it has learned.

    A project is one text, with a line `@@@ FILE name` before each file. `out` is a new file or folder to write it to.
    """
    source = read_program(str(program))[1]
    if out is None:
        return source
    target = Path(out)
    if target.exists() and not (is_project(source) and target.is_dir() and not any(target.iterdir())):
        raise UserError(f"{target} exists already; give a new name as --out")
    if is_project(source):
        write_folder(target, source)
    else:
        save(target, source)
    return source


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
