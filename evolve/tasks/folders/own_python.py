"""Starts `runner` under the evaluator's own Python, in the sandbox: `python own_python.py INCOMING OUTGOING`.

That Python may be as old as 3.9, and has none of our dependencies. So our packages are entered without running their
`__init__`, and only modules that need nothing but the standard library are imported.
"""

import os
import sys
from pathlib import Path
from types import ModuleType


def main() -> None:
    root = Path(sys.path.pop(0)).parents[2]  # Python put this file's folder first
    for name in ("evolve", "evolve.sandbox", "evolve.tasks", "evolve.tasks.folders"):
        package = sys.modules[name] = ModuleType(name)
        package.__path__ = [str(root.joinpath(*name.split(".")))]
    from evolve.sandbox.channel import Channel
    from evolve.tasks.folders import runner

    descriptors = [int(number) for number in sys.argv[1:]]
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    runner.stand_in_for_peers()
    runner.serve(Channel(*descriptors))


if __name__ == "__main__":
    main()
