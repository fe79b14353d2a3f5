"""Makes a new run from the programs of a stored one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evolve.config.settings import dotted, load_settings
from evolve.errors import UserError
from evolve.execution.concurrency import gather, in_order, run_to_completion
from evolve.execution.executor import Executor
from evolve.launch.assembly import assemble, prepare
from evolve.launch.session import MEASURING, leaving_a_report
from evolve.launch.start import default_folder
from evolve.launch.stored_runs import changed_settings, compare_judges
from evolve.loop.evaluation import Evaluator
from evolve.propose.budget import Budget
from evolve.records import Program
from evolve.search.history import History
from evolve.storage.run import Run, RunStatus
from evolve.system.files import AnyPath
from evolve.tasks.base import Task
from evolve.tasks.jobs import executor_for
from evolve.ui.progress import SILENT, Observer


def fork(
    path: AnyPath,
    out: AnyPath | None = None,
    *,
    top: int | None = None,
    workers: int | None = None,
    sandbox: str | None = None,
    ray: str | None = None,
    settings: Mapping[str, Any] | None = None,
    observer: Observer = SILENT,
) -> RunStatus:
    """Copies a run's programs and their lineage into a new run, and judges them again if the judge has changed.

    `top` keeps only that many of the best programs, with their ancestors and the starts. `settings` may change the
    task's settings and the seed too. No model is called and no child is proposed: `resume` the new run for that.
    """
    load_settings({"workers": workers})  # refuses a wrong value
    changes = dotted(settings or {})
    if top is not None and top < 1:
        raise UserError(f"a fork must keep at least one program, not {top}")
    if fixed := changes.keys() & {"starts", "sandbox"}:
        raise UserError(f"{min(fixed)} cannot be set in a fork's settings")
    with Run(Path(path)) as old:
        target = Path(out) if out else default_folder(old.settings.task_name)
        if target.resolve().is_relative_to(old.path.resolve()):
            raise UserError(f"a fork leaves {old.path} untouched, so give an --out that is outside it")
        chosen, task = prepare(changed_settings(old, changes, sandbox), ray, observer)
        assemble(chosen, task, with_models=False)
        digest, judge, difference = compare_judges(old, task, chosen)
        with (
            executor_for(task, workers or chosen.workers, chosen.sandbox, ray) as executor,
            Run.create(target, chosen) as new,
        ):
            with old.store.snapshot(), new.store.snapshot():  # the copy is whole, even of a live run, or absent
                kept, times = _programs_to_keep(old, top), old.store.times()
                new.store.copy_from(old.store, kept, judged_results=not difference)
                new.store.set_judge(digest, judge)
                new.store.refresh_fingerprints(task.language.fingerprint)
            if chosen.iterations is not None and "iterations" not in changes:  # it gets what the old run has left
                left = max(chosen.iterations - old.store.counts().proposed - old.store.count_trials(), 0)
                new.update(iterations=new.store.counts().proposed + left)
            if files := task.files():
                new.keep_task(files)
            verdict = f"The judge has changed ({difference}), so they are judged again." if difference else ""
            observer.note(f"Copied {len(kept):,} programs from {old.path} to {new.path}. {verdict}".strip())
            with leaving_a_report(new, observer):
                run_to_completion(judge_waiting(new, task, executor, times, observer))
            return new.status()


def _programs_to_keep(run: Run, top: int | None) -> set[int]:
    programs = {program.id: program for program in run.store.programs()}
    if top is None:
        return set(programs)
    kept = {program.id for program in programs.values() if program.origin == "start"}
    for best in run.store.top(min(top, len(programs))):
        step: int | None = best.id
        while step and step not in kept:
            kept.add(step)
            step = programs[step].parent_id
    return kept


async def judge_waiting(
    run: Run, task: Task[Any], executor: Executor, times: Mapping[int, float], observer: Observer
) -> None:
    """Judges the programs with no result, in their first order. A result keeps the time that the old one had."""
    history = History(task.language)
    evaluator, ended = Evaluator(run, task, executor, history, Budget(run, observer)), run.store.seconds()
    programs = run.store.programs()
    for program in programs:
        if program.result:
            history.add(program)
    waiting = [program for program in programs if not program.result]

    async def judge(program: Program) -> None:
        program = await evaluator.evaluate(program, times.get(program.id, ended))
        observer.finished(program, history.add(program))

    with observer.watching(run):
        # The starts come first, since the children may be measured against them.
        await gather(judge(program) for program in waiting if program.origin == "start")
        await in_order(judge, [program for program in waiting if program.origin != "start"], lambda: executor.workers)
    if history.best:
        run.save_best(history.best, task.language)
        if task.holds_out:
            with observer.working_on(MEASURING):
                await evaluator.hold_out()
