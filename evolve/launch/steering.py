"""`evolve hint` and `evolve add`, on a live run or a stopped one."""

from pathlib import Path

from evolve import state
from evolve.errors import UserError
from evolve.execution.concurrency import run_to_completion
from evolve.launch.assembly import check_source, prepare, read_source
from evolve.launch.forking import judge_waiting
from evolve.launch.resuming import require_the_same_judge
from evolve.launch.session import leaving_a_report
from evolve.launch.stored_runs import changed_settings
from evolve.propose.registry import model_names
from evolve.records import Program
from evolve.source.languages import PYTHON
from evolve.storage.run import Run, is_running
from evolve.storage.steering import Message, send, take_messages
from evolve.system.files import AnyPath
from evolve.tasks.jobs import executor_for
from evolve.tasks.registry import load_task
from evolve.ui.progress import SILENT, Observer
from evolve.ui.terminal import harmless

LONGEST_HINT = 4000


def hint(path: AnyPath, text: str, *, observer: Observer = SILENT) -> None:
    """Tells the run's models something, in every later prompt. The last five hints count, and an empty one ends all."""
    text = text.strip().encode(errors="replace").decode()
    if len(text) > LONGEST_HINT:
        raise UserError(f"the hint has {len(text):,} characters, and the limit is {LONGEST_HINT:,}")
    with Run(Path(path)) as run:
        if text and not model_names(run.settings.model):
            observer.note("Only a model reads hints, and this run has none; resume it with --set model.names=NAME")
    send(Path(path), Message(hint=text))
    if not is_running(Path(path)):
        with Run(Path(path), write=True) as run:
            list(take_messages(run, PYTHON, only_hints=True))


def add(
    path: AnyPath,
    program: AnyPath,
    *,
    parent: int | None = None,
    sandbox: str | None = None,
    ray: str | None = None,
    observer: Observer = SILENT,
) -> Program | None:
    """Adds a file, a folder, `RUN` or `RUN@ID` to a run, as a child of `parent` or else of the best program.

    A stopped run judges it now, and it is returned with its result. A live run judges it soon, and None is returned.
    """
    folder = Path(path)
    with Run(folder) as stored:
        is_live = is_running(folder)
        chosen = changed_settings(stored, {}, sandbox or (stored.settings.sandbox if is_live else None))
        if is_live:
            task = load_task(chosen.task_name, chosen.task_settings)
        else:
            chosen, task = prepare(chosen, ray, observer)
            digest, judge = require_the_same_judge(stored, task, chosen)
        text = read_source(str(program), task)
        check_source(str(program), state.detach(text)[0], task)
        if parent is not None and not stored.store.program(parent):
            raise UserError(f"{folder} has no program {parent}")
        parent = parent or next((best.id for best in stored.store.top(1)), None)
    send(folder, Message(None, text, parent, f"added by the user, from {harmless(str(program))}"))
    if is_live:
        return None
    with executor_for(task, 1, chosen.sandbox, ray) as executor, Run(folder, write=True) as run:
        if kept := run.protect_best_file():
            observer.note(f"The best program's file differs from every stored program, so it is kept as {kept}.")
        run.store.set_judge(digest, judge)
        added = [each for each in take_messages(run, task.language) if each]
        run.settings = chosen  # for this call only, since it may name a copy of the task's folder
        with leaving_a_report(run, observer):
            run_to_completion(judge_waiting(run, task, executor, {}, observer))
        return run.store.program(added[-1].id) if added else None
