"""The plan of one child."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from evolve.config.settings import Settings
from evolve.project import is_project
from evolve.records import Program
from evolve.search.history import History
from evolve.search.selection import INDEPENDENT

_HALVINGS = 5


@dataclass(frozen=True)
class Plan:
    """All that decides one child. A controller may change any of it with `dataclasses.replace`."""

    parent: Program | None
    """The program to change. It is None until some program has a score."""
    inspirations: Sequence[Program] = ()
    draws: Mapping[str, str] = field(default_factory=dict)
    """The random choices, which are stored with the child. Any that a controller leaves out are drawn for it.

    `model` names the proposer. A prompt also has `edit`, `imperative`, `variation` and `advice`.
    """
    note: str = ""
    """A sentence from the controller, which the prompt quotes."""
    lineage: Sequence[Program] = ()
    setbacks: Sequence[Program] = ()
    advice: str = ""
    attempt: int = 0
    """The plan's number in its run. The loop sets this, and `results_seen`."""
    results_seen: int = 0
    hints: Sequence[str] = ()
    """What the user has told the run, with `evolve hint`."""
    room_for_files: float = 0.7
    """The share of the prompt that a project's files may take."""

    def with_history(self, history: History, settings: Settings) -> "Plan":
        """Returns the plan with the user's hints, the steps that led to its parent, and the attempts that failed."""
        hints = {"hints": ", ".join(str(hint.id) for hint in history.hints)} if history.hints else {}
        return replace(
            self,
            hints=[hint.text for hint in history.hints] or self.hints,
            draws={**self.draws, **hints},
            lineage=history.lineage(self.parent) if settings.prompt.reasoning else (),
            setbacks=() if settings.search.name.lower() == INDEPENDENT else history.setbacks(self.parent),
        )

    def shorter(self) -> Iterator["Plan"]:
        """Yields this plan, and then versions of it that give ever shorter prompts."""
        plan = self
        yield plan
        if plan.parent and is_project(plan.parent.source):
            plan = replace(plan, room_for_files=plan.room_for_files / 2)
            yield plan
        while len(plan.inspirations) > 1:
            plan = replace(plan, inspirations=plan.inspirations[:-1])
            yield plan
        plan = replace(plan, lineage=(), setbacks=plan.setbacks[-1:])
        yield plan
        draws = dict(plan.draws)
        if draws.get("edit") == "crossover":
            draws["edit"] = "rewrite"
        plan = replace(plan, inspirations=(), draws=draws)
        yield plan
        draws = {kind: choice for kind, choice in draws.items() if kind != "advice"}
        plan = replace(plan, setbacks=(), advice="", draws=draws)
        yield plan
        if plan.parent and plan.parent.result:
            plan = replace(plan, parent=replace(plan.parent, result=replace(plan.parent.result, feedback="")))
            yield plan
        for _ in range(_HALVINGS if plan.parent and is_project(plan.parent.source) else 0):
            plan = replace(plan, room_for_files=plan.room_for_files / 2)
            yield plan
