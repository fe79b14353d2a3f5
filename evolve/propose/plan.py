"""The plan of one child."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from evolve.records import Program


@dataclass(frozen=True)
class Plan:
    """All that decides one child. A controller may change any of it with `dataclasses.replace`."""

    parent: Program | None
    """None until some program has a score."""
    inspirations: Sequence[Program] = ()
    draws: Mapping[str, str] = field(default_factory=dict)
    """`model`, and for a prompt `edit`, `imperative`, `variation` and `advice`. They are stored with the child."""
    note: str = ""
    """A word from the controller, which the prompt quotes."""
    lineage: Sequence[Program] = ()
    setbacks: Sequence[Program] = ()
    advice: str = ""

    def shorter(self) -> Iterator["Plan"]:
        """Itself, and then with ever less of what a prompt can do without."""
        yield (plan := self)
        while len(plan.inspirations) > 1:
            yield (plan := replace(plan, inspirations=plan.inspirations[:-1]))
        yield (plan := replace(plan, lineage=(), setbacks=plan.setbacks[-1:]))
        draws = {**plan.draws, **({"edit": "rewrite"} if plan.draws.get("edit") == "crossover" else {})}
        yield (plan := replace(plan, inspirations=(), draws=draws))
        draws = {kind: choice for kind, choice in draws.items() if kind != "advice"}
        yield (plan := replace(plan, setbacks=(), advice="", draws=draws))
        if plan.parent and plan.parent.result:
            yield replace(plan, parent=replace(plan.parent, result=replace(plan.parent.result, feedback="")))
