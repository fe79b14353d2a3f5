"""Inputs on which a parser of quadratic time would take minutes. A subprocess gives them a generous timeout."""

import subprocess
import sys

import pytest

SCRIPT = r"""
from evolve.errors import Unusable
from evolve.propose.llm.edits.reading import read_child
from evolve.records import Completion
from evolve.source.languages import Language
from evolve.source.marks import Genome
from othello.notation import parse_typed
from tests.evolve.propose.bare_task import task_in

def refusal(reply, parent="x = 1\n", extension=".py"):
    try:
        read_child(Completion(reply), parent, task_in(extension), 60_000)
    except Unusable as error:
        return str(error)
"""

CHECKS = {
    "replies": r"""
for filler in ("\n", " \n", "-\n"):
    assert "no code" in refusal("Here it is:" + filler * (390_000 // len(filler)))
""",
    "diffs": r"""
reply = "<<<<<<< SEARCH\n" + "a\n" * 50_000 + "=======\n>>>>>>> REPLACE"
assert "ambiguous" in refusal(reply, "a\n" * 100_000)
""",
    "sources": r"""
assert len(Genome("\n" * 100_000 + "x = [" + "5," * 20_000 + "]", None).constants) == 20_000
for filler in ("/* ", "a\n", "a("):
    assert Language(".cpp").fingerprint(filler * 130_000)
""",
    "moves": r"""
try:
    parse_typed("\u0301" * 200_000 + "\u0316" * 200_000)
except ValueError as error:
    assert "not a square" in str(error)
""",
}


@pytest.mark.slow
def test_huge_inputs_are_parsed_without_stalling():
    script = SCRIPT + "".join(CHECKS.values())
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert finished.returncode == 0, finished.stderr.decode()
