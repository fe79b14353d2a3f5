"""The fork server leans on numba's internals to compile sooner. Programs must not be able to tell."""

import json
import subprocess
import sys

from tests.helpers import ROOT

PROGRAM = """
import json, operator, sys
from numba import njit, types
from numba.core.typing.templates import ConcreteTemplate
from numba.extending import overload
from arena.runner import numba_warmup

if sys.argv[1] == "warm":
    numba_warmup.warm_up()
tried, apply = [], ConcreteTemplate.apply
ConcreteTemplate.apply = lambda template, *arguments: tried.append(template) or apply(template, *arguments)

def mixed(bits, whole, part):
    return bits & bits, bits + whole, bits >> 1, -bits, whole / 64, whole // 2, whole**-1.0, 1 - part, bits < whole

def outcome(function, signature, *arguments):
    try:
        compiled = njit(signature)(function)
    except Exception as error:
        return type(error).__name__
    return f"{compiled.nopython_signatures} {compiled(*arguments)}"

found = [outcome(mixed, f"(uint64, {whole}, float64)", 2**63 + 5, 7, 0.5) for whole in ("int64", "uint8", "float32")]
tried.clear()
found.append(outcome(mixed, "(uint64, int64, float64)", 3, -7, 0.5))
again = len(tried)
found.append(outcome(lambda a, b: a & b, "(float64, float64)", 1.0, 2.0))

@overload(operator.and_)
def both(a, b):
    if a == b == types.float64:
        return lambda a, b: a / b

for model in ("python", "numpy"):
    try:
        found.append(str(njit(error_model=model)(lambda a, b: a & b)(1.0, 0.0)))
    except ZeroDivisionError:
        found.append("raised")
print(json.dumps([found, again]))
"""


def test_a_warm_compiler_gives_the_same_types_and_values_without_typing_an_operator_twice():
    (plain, typed_again), (warm, typed_again_when_warm) = (
        json.loads(subprocess.check_output([sys.executable, "-c", PROGRAM, how], cwd=ROOT)) for how in ("plain", "warm")
    )
    assert warm == plain
    assert plain[4] == "TypingError"
    assert typed_again_when_warm == 0 < typed_again
