"""`evolve run --dry-run`: judges the start, and shows what the models would be told and what that would cost."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evolve.config.settings import Settings
from evolve.errors import UserError
from evolve.execution.concurrency import run_to_completion
from evolve.launch.assembly import assemble, billed_name, open_proposers, prepare, read_starts, store_starts
from evolve.launch.configure import configure
from evolve.project import is_project
from evolve.propose.budget import cost_of
from evolve.propose.llm.models import LLMInterface, is_agent, is_served
from evolve.propose.registry import model_names
from evolve.providers.endpoints import endpoint_of
from evolve.records import Completion, Program, Prompt, Usage
from evolve.storage.run import Run, Standing
from evolve.system.files import AnyPath
from evolve.tasks.jobs import executor_for
from evolve.tokens import estimate_tokens
from evolve.ui.progress import SILENT, Observer

_CHILDREN_WITHOUT_A_LIMIT = 100
_SHORT_REPLY, _MUCH_THINKING = 300, 8000
_GROWTH_OF_PROMPTS = 3
"""Later prompts also show other programs and earlier attempts."""


@dataclass(frozen=True)
class Estimate:
    """What one model would be told first, and the least and the most that its children are likely to take."""

    model: str
    prompt: str
    children: int
    tokens: tuple[int, int]
    cost: tuple[float, float] | None
    """In US dollars, or None if the model has no price."""


@dataclass(frozen=True)
class DryRun:
    start: Standing | None
    models: list[Estimate]
    cost: tuple[float, float] | None
    """That of all the models, or None if one of them has no price."""


class _NeverCalled(LLMInterface):
    async def complete(self, prompt: Prompt) -> Completion:
        raise AssertionError("a dry run calls no model")


def dry_run(
    task: AnyPath,
    *,
    config: AnyPath | None = None,
    settings: Mapping[str, Any] | None = None,
    ray: str | None = None,
    observer: Observer = SILENT,
) -> DryRun:
    """Does what `run` does before its first request, and keeps no folder."""
    chosen, loaded = prepare(configure(task, config, settings or {}, observer.note), ray, observer)
    if chosen.task.get("model"):
        raise UserError("a dry run calls no model, and judging the start would call task.model; try --iterations 1")
    parts, starts = assemble(chosen, loaded, with_models=False), read_starts(chosen, loaded)
    try:
        open_proposers(chosen)
    except UserError as error:
        observer.note(f"warning: a real run would not start, because {error}")
    models = {name: _NeverCalled(name, chosen.model) for name in model_names(chosen.model)}
    with (
        tempfile.TemporaryDirectory() as folder,
        executor_for(loaded, chosen.workers, chosen.sandbox, ray) as executor,
        Run.create(Path(folder, "run"), chosen.model_copy(update={"iterations": 0, "minutes": None})) as run,
    ):
        store_starts(run, starts)
        controller = parts.controller(run, loaded, parts.database, executor, models, SILENT)
        with observer.working_on("Judging the start"):
            run_to_completion(controller.search())
        prompts, start = controller.first_prompts(), run.status().start
    estimates = [_estimate(name, prompt, controller.history.best, chosen) for name, prompt in prompts.items()]
    costs = [estimate.cost for estimate in estimates if estimate.cost]
    total = (sum(low for low, _ in costs), sum(high for _, high in costs))
    return DryRun(start, estimates, total if len(costs) == len(estimates) else None)


def _estimate(name: str, prompt: Prompt, start: Program | None, settings: Settings) -> Estimate:
    """The least is the first prompt and a short edit. The most is a long prompt, much thinking and a whole program."""
    weights = {each: settings.model.weights.get(each, 1) for each in settings.model.names}
    planned = _CHILDREN_WITHOUT_A_LIMIT if settings.iterations is None else settings.iterations
    children = round(planned * weights[name] / sum(weights.values()))
    first = estimate_tokens(prompt.text)
    if is_agent(name):
        most = Completion("", settings.agent.tokens * 9 // 10, settings.agent.tokens // 10)
    else:
        reply = _MUCH_THINKING + (estimate_tokens(start.source) if start and not is_project(start.source) else 0)
        cap = (endpoint_of(name, settings.model).settings if is_served(name) else settings.model).max_tokens
        most = Completion("", min(first * _GROWTH_OF_PROMPTS, settings.prompt.max_tokens), min(reply, cap or reply))
    least = Completion("", first, min(_SHORT_REPLY, most.completion_tokens))
    low, high = (cost_of(Usage(billed_name(name, settings), each), settings.model) for each in (least, most))
    cost = None if low is None or high is None else (children * low, children * high)
    return Estimate(name, prompt.text, children, (children * least.tokens, children * most.tokens), cost)
