"""Genetic programming on the source, for runs with no model. Each operator says in words what it changed."""

import random
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace

from evolve.records import Program
from evolve.source.grammar import NUMBER, Grammar, Range, Tree, number
from evolve.source.languages import PYTHON, Language
from evolve.source.marks import Genome

OPERATORS = {"add": 4.0, "constant": 2.0, "weight": 2.0, "vary": 1.5, "recombine": 1.0, "cross": 1.5, "drop": 1.0}
"""How often each is drawn."""

_MOST_TERMS = 16
_LONGEST_TERM = 160
_ANOTHER_STEP = 0.35
_TRIES = 200


@dataclass
class _Breeding:
    """Each operator changes `child` and returns what it did, or returns "" and leaves it alone."""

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
        old, constant.value = constant.value, constant.range.nudge(constant.value, self.rng)
        return f"changed {constant.name} from {old} to {constant.value}" if constant.value != old else ""

    def add(self) -> str:
        if not self.child.takes_terms or len(self.child.terms) >= _MOST_TERMS:
            return ""
        term = self.grammar.grow(self.rng)
        self.child.terms.append(term)
        return f"added '{term.words}'"

    def drop(self) -> str:
        terms = self.child.terms
        return f"dropped '{terms.pop(self.rng.randrange(len(terms))).words}'" if terms else ""

    def weight(self) -> str:
        def nudged(old: Tree) -> list[Tree]:
            rule = self.grammar.rules[old.symbol]
            return [number(old.symbol, rule.nudge(old.code, self.rng))] if isinstance(rule, Range) else []

        return self._replace_branch(nudged)

    def vary(self) -> str:
        return self._replace_branch(lambda old: [self.grammar.grow(self.rng, old.symbol)])

    def recombine(self) -> str:
        """Swap in a branch of the same kind from any term of either parent."""
        branches = [branch for term in self.child.terms + self.mate.terms for _, branch in term.walk()]
        change = self._replace_branch(lambda old: [branch for branch in branches if branch.symbol == old.symbol])
        self.used_mate |= bool(change)
        return change

    def cross(self) -> str:
        """Where the parents differ, toss a coin. Terms that differ only in weight are versions of one."""
        changes = []
        theirs = {constant.name: constant.value for constant in self.mate.constants}
        for constant in self.child.constants:
            if theirs.get(constant.name, constant.value) != constant.value and self.rng.random() < 0.5:
                constant.value = theirs[constant.name]
                changes.append(f"{constant.name} = {constant.value}")
        for term in self.mate.terms if self.child.takes_terms else ():
            if term not in self.child.terms and self.rng.random() < 0.5:
                kept = [other for other in self.child.terms if self._shape(other) != self._shape(term)]
                if len(kept) < _MOST_TERMS:
                    self.child.terms = [*kept, term]
                    changes.append(f"'{term.words}'")
        self.used_mate |= bool(changes)
        return f"took {' and '.join(changes)} from #{self.mate_id}" if changes else ""

    def step_or_undo(self, operator: str) -> str:
        """Most long walks repeat a term somewhere, so refusing them whole would leave only the short ones."""
        child, repeats = self.child, self.repeats()
        before = list(child.terms), [replace(constant) for constant in child.constants], self.used_mate
        change: str = getattr(self, operator)()
        if self.repeats() <= repeats:
            return change
        child.terms, child.constants, self.used_mate = before
        return ""

    def repeats(self) -> int:
        """How many terms only say again what another says."""
        return len(self.child.terms) - len({self._shape(term) for term in self.child.terms})

    def _shape(self, term: Tree) -> str:
        """A term without its first number, which is its weight."""
        return NUMBER.sub("", term.code, count=1)

    def _replace_branch(self, alternatives: Callable[[Tree], list[Tree]]) -> str:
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
    genome = Genome(source, grammar, language)
    return bool(genome.constants) or genome.takes_terms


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
    """A child whose source is not in `seen`, or None if many tries found none. A child is one step or a few."""
    another_step = _ANOTHER_STEP if mean_steps is None else 1 - 1 / mean_steps
    for _ in range(_TRIES if mutable(parent.source, grammar, language) else 0):
        mate = rng.choice(mates or [parent])
        ours, theirs = (Genome(program.source, grammar, language) for program in (parent, mate))
        breeding = _Breeding(ours, theirs, mate.id, grammar or Grammar({}), rng)
        steps: list[tuple[str, str]] = []
        repeats = breeding.repeats()
        while True:
            [operator] = rng.choices(list(operators), list(operators.values()))
            if change := getattr(breeding, operator)() if mean_steps is None else breeding.step_or_undo(operator):
                steps.append((operator, change))
            if rng.random() >= another_step:
                break
        if steps and breeding.repeats() <= repeats and (source := breeding.child.source) not in seen:
            return Program(
                source,
                "mutation",
                reasoning="; ".join(change for _, change in steps),
                parent_id=parent.id,
                inspiration_ids=(mate.id,) if breeding.used_mate and mate is not parent else (),
                draws={"operator": steps[0][0]},
            )
    return None
