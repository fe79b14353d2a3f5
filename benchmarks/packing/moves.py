"""Mutates the moves of the start `learner`, which are the lines between its MOVES markers."""

import random
import re
from dataclasses import replace

from evolve.api import Form, Grammar, Range

ADD, DROP, CHANGE = "add a move", "drop a move", "change a move"
OPERATORS = {ADD: 3.0, DROP: 1.0, CHANGE: 3.0}
"""The operators, each with the weight by which it is drawn."""

GRAMMAR = Grammar(
    {
        "term": [Form("moves += [(<weight>, <stiffness>, lambda c: <move>)]", "{2}, at weight {0} and stiffness {1}")],
        "move": [
            Form("jitter(c, everyone(c), <distance>)", "jitter all circles by {0}", 2),
            Form("jitter(c, <chosen>, <distance>)", "jitter {0} by {1}"),
            Form("slide(c, <chosen>, <distance>)", "slide {0} by {1}"),
            Form("rotate(c, <chosen>, <radians>)", "rotate {0} by {1} radians"),
            Form("relocate(c, smallest(c, <few>))", "relocate {0} of the smallest circles"),
            Form("relocate(c, any_of(c, <few>))", "relocate {0} of the circles"),
        ],
        "chosen": [
            Form("cluster(c, <count>)", "a cluster of {0}", 2),
            Form("strip(c, <count>)", "a strip of {0}", 2),
            Form("any_of(c, <count>)", "any {0} circles"),
        ],
        "weight": Range(1, 9),
        "stiffness": Range(2.0, 2000.0),
        "distance": Range(0.03, 1.0),
        "radians": Range(0.1, 1.5),
        "few": Range(1, 3),
        "count": Range(2, 12),
    }
)

_FEWEST_MOVES, _MOST_MOVES = 2, 8
"""Nearly every early child improves, so with no lower limit a run would keep one that had dropped a useful move."""
_BLOCK = re.compile(r"^(?P<indent> *)# MOVES-START\n(?P<lines>(?:.*\n)*?) *# MOVES-END$", re.MULTILINE)


def has_moves(source: str) -> bool:
    return bool(_BLOCK.search(source))


def mutate(operator: str, source: str, rng: random.Random) -> tuple[str, str] | None:
    """Returns the mutated source and the change in words, or None if the operator finds nothing to change.

    Lines that the grammar cannot derive, such as a model's own moves, stay as they are.
    """
    block = _BLOCK.search(source)
    assert block
    lines = block["lines"].splitlines(keepends=True)
    parsed = [GRAMMAR.parse(line.partition(" #")[0].strip()) for line in lines]
    moves = [(index, move) for index, move in enumerate(parsed) if move]
    if operator == ADD:
        if len(moves) >= _MOST_MOVES:
            return None
        new = GRAMMAR.grow(rng)
        lines.append(f"{block['indent']}{new.code}  # {new.words}\n")
        change = f"added '{new.words}'"
    elif not moves or (operator == DROP and len(moves) <= _FEWEST_MOVES):
        return None
    elif operator == DROP:
        index, old = rng.choice(moves)
        del lines[index]
        change = f"dropped '{old.words}'"
    else:
        index, old = rng.choice(moves)
        new = old
        while new == old:
            path, branch = rng.choice(list(old.walk())[1:])
            rule = GRAMMAR.rules[branch.symbol]
            if isinstance(rule, Range):
                number = rule.nudge(branch.code, rng)
                new = old.graft(path, replace(branch, form=Form(number, number)))
            else:
                new = old.graft(path, GRAMMAR.grow(rng, branch.symbol))
        lines[index] = f"{block['indent']}{new.code}  # {new.words}\n"
        change = f"changed '{old.words}' to '{new.words}'"
    return source[: block.start("lines")] + "".join(lines) + source[block.end("lines") :], change
