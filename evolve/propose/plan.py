"""The plan of one child."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from evolve.records import Program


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

    def shorter(self) -> Iterator["Plan"]:
        """Yields this plan, and then versions of it that give ever shorter prompts."""
        plan = self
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
            yield replace(plan, parent=replace(plan.parent, result=replace(plan.parent.result, feedback="")))
