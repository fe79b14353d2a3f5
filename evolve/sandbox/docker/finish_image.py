"""The last step in building an image: compile what the profile preloads, and remove what it hides."""

import compileall
import os
import stat
import sys
from pathlib import Path

from evolve.sandbox.docker.agent import KERNELS
from evolve.sandbox.profile import Profile, locate
from evolve.sandbox.server import preload


def main() -> None:
    profile = Profile.from_json(Path(sys.argv[1]).read_text())
    KERNELS.mkdir()
    os.environ["NUMBA_CACHE_DIR"], sys.dont_write_bytecode = str(KERNELS), True
    preload(profile)
    needed = {vars(module).get("__file__") for module in list(sys.modules.values()) if module}
    for folder in locate(*profile.hidden):
        for path in [folder, *folder.rglob("*")]:
            if path.is_file() and str(path) not in needed:
                path.unlink()
    compileall.compile_dir(os.environ["PYTHONPATH"], quiet=2)
    for above in {above for path in profile.readable for above in Path(path).parents if above.exists()}:
        above.chmod(above.stat().st_mode | stat.S_IXOTH)  # such as /root


if __name__ == "__main__":
    main()
