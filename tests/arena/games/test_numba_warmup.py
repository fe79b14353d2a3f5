"""The fork server warms numba up by compiling a sample, and leaves numba's own code as it is."""

import subprocess
import sys

from tests.helpers import ROOT

PROGRAM = """
import gc, types
from arena.games.othello import numba_warmup

numba_warmup.warm_up()
for owner in gc.get_objects():
    if issubclass(type(owner), type | types.ModuleType) and owner is not numba_warmup:
        for name, value in vars(owner).items():
            if isinstance(value, types.FunctionType) and value.__module__ == numba_warmup.__name__:
                print(owner, name)
print("checked")
"""


def test_warming_up_replaces_none_of_numbas_functions():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=ROOT, text=True) == "checked\n"
