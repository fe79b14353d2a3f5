"""Genetic programming on the source, for runs with no model. Each operator says in words what it changed."""

import random
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace

from evolve.errors import UserError
from evolve.records import Program
from evolve.source.grammar import NUMBER, Grammar, Range, Tree, number
from evolve.source.languages import PYTHON, Language
from evolve.source.marks import Genome
from evolve.source.project_marks import genome_of

OPERATORS = {"add": 4.0, "constant": 2.0, "weight": 2.0, "vary": 1.5, "recombine": 1.0, "cross": 1.5, "drop": 1.0}
"""The operators, each with the weight by which it is drawn."""

_MOST_TERMS = 16
_LONGEST_TERM = 160
_ANOTHER_STEP = 0.35
"""The chance that a child takes one more step, unless a mean number of steps is given."""
_TRIES = 200


@dataclass
class _Mutator:
    """The operators, as methods. Each changes `child` and describes the change, or returns "" if it changed nothing."""

    child: Genome
    mate: Genome
    mate_id: int
    grammar: Grammar
    rng: random.Random
    used_mate: bool = False

    def constant(self) -> str:
        if not self.child.constants:
            return ""
        constant = self.rng.choice(self.child.constants)
        old = constant.value
        constant.value = constant.range.nudge(old, self.rng)
        return f"changed {constant.name} from {old} to {constant.value}" if constant.value != old else ""

    def add(self) -> str:
        if not self.child.takes_terms or len(self.child.terms) >= _MOST_TERMS:
            return ""
        term = self.grammar.grow(self.rng)
        self.child.terms.append(term)
        return f"added '{term.words}'"

    def drop(self) -> str:
        if not self.child.terms:
            return ""
        term = self.child.terms.pop(self.rng.randrange(len(self.child.terms)))
        return f"dropped '{term.words}'"

    def weight(self) -> str:
        def nudged(old: Tree) -> list[Tree]:
            rule = self.grammar.rules[old.symbol]
            return [number(old.symbol, rule.nudge(old.code, self.rng))] if isinstance(rule, Range) else []

        return self._replace_branch(nudged)

    def vary(self) -> str:
        return self._replace_branch(lambda old: [self.grammar.grow(self.rng, old.symbol)])

    def recombine(self) -> str:
        """Replaces a branch by one of the same symbol from any term of either parent."""
        branches = [branch for term in self.child.terms + self.mate.terms for _, branch in term.walk()]
        change = self._replace_branch(lambda old: [branch for branch in branches if branch.symbol == old.symbol])
        self.used_mate |= bool(change)
        return change

    def cross(self) -> str:
        """Takes each constant and term in which the second parent differs, with a chance of one half."""
        changes = []
        theirs = {constant.name: constant.value for constant in self.mate.constants}
        for constant in self.child.constants:
            if theirs.get(constant.name, constant.value) != constant.value and self.rng.random() < 0.5:
                constant.value = theirs[constant.name]
                changes.append(f"{constant.name} = {constant.value}")
        if self.child.takes_terms:
            changes += self._cross_terms()
        self.used_mate |= bool(changes)
        return f"took {' and '.join(changes)} from #{self.mate_id}" if changes else ""

    def _cross_terms(self) -> list[str]:
        """Takes terms from the second parent and returns their words. Each replaces its versions of other weights."""
        taken = []
        for term in self.mate.terms:
            if term not in self.child.terms and self.rng.random() < 0.5:
                kept = [other for other in self.child.terms if self._shape(other) != self._shape(term)]
                if len(kept) < _MOST_TERMS:
                    self.child.terms = [*kept, term]
                    taken.append(f"'{term.words}'")
        return taken

    def step(self, operator: str) -> str:
        """Applies the operator of this name, and returns its description of the change."""
        change: str = getattr(self, operator)()
        return change

    def step_or_undo(self, operator: str) -> str:
        """Applies an operator, and undoes it if it repeats a term.

        Most long walks repeat a term somewhere, so refusing them whole would leave only the short ones.
        """
        repeats, used_mate = self.repeats(), self.used_mate
        terms = list(self.child.terms)
        constants = [replace(constant) for constant in self.child.constants]
        change = self.step(operator)
        if self.repeats() <= repeats:
            return change
        self.child.terms = terms
        self.child.constants = constants
        self.used_mate = used_mate
        return ""

    def repeats(self) -> int:
        """Returns how many of the child's terms differ from an earlier one only in weight."""
        return len(self.child.terms) - len({self._shape(term) for term in self.child.terms})

    def _shape(self, term: Tree) -> str:
        """Returns a term's code without its first number, which is its weight."""
        return NUMBER.sub("", term.code, count=1)

    def _replace_branch(self, alternatives: Callable[[Tree], list[Tree]]) -> str:
        """Replaces a random branch of a term by one of the alternatives that are offered for it."""
        sites = [(index, *site) for index, term in enumerate(self.child.terms) for site in term.walk()]
        self.rng.shuffle(sites)
        for index, path, branch in sites:
            if options := [option for option in alternatives(branch) if option != branch]:
                old = self.child.terms[index]
                new = old.graft(path, self.rng.choice(options))
                if len(new.code) <= _LONGEST_TERM:
                    self.child.terms[index] = new
                    return f"changed '{old.words}' to '{new.words}'"
        return ""


def mutable(source: str, grammar: Grammar | None, language: Language) -> bool:
    """Returns whether mutation can change a starting program. Raises `UserError` if one of its marks is unreadable."""
    genome = genome_of(source, grammar, language)
    if genome.problems:
        raise UserError(f"in the starting program, {genome.problems[0]}")
    return genome.has_choices


def mutate(
    parent: Program,
    mates: Sequence[Program],
    grammar: Grammar | None,
    rng: random.Random,
    seen: Container[str],
    operators: Mapping[str, float] = OPERATORS,
    language: Language = PYTHON,
    mean_steps: float | None = None,
) -> Program | None:
    """Returns a child, one or a few steps from `parent`, whose source is not in `seen`; None if many tries find none.

    A model may have written a mark that cannot be read. The child's reasoning then says so.
    """
    genome = genome_of(parent.source, grammar, language)
    if not genome.has_choices:
        return None
    notes = [f"ignored a mark, because {problem}" for problem in genome.problems[:1]]
    another_step = _ANOTHER_STEP if mean_steps is None else 1 - 1 / mean_steps
    for _ in range(_TRIES):
        mate = rng.choice(mates or [parent])
        ours, theirs = (genome_of(program.source, grammar, language) for program in (parent, mate))
        mutator = _Mutator(ours, theirs, mate.id, grammar or Grammar({}), rng)
        take_step = mutator.step if mean_steps is None else mutator.step_or_undo
        steps: list[tuple[str, str]] = []
        repeats = mutator.repeats()
        while True:
            [operator] = rng.choices(list(operators), list(operators.values()))
            if change := take_step(operator):
                steps.append((operator, change))
            if rng.random() >= another_step:
                break
        if not steps or mutator.repeats() > repeats:
            continue
        source = mutator.child.source
        if source not in seen:
            return Program(
                source,
                "mutation",
                reasoning="; ".join([change for _, change in steps] + notes),
                parent_id=parent.id,
                inspiration_ids=(mate.id,) if mutator.used_mate and mate is not parent else (),
                draws={"operator": steps[0][0]},
            )
    return None
