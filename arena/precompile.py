"""Fills numba's cache once after an install or a change, with a message, and before any clock starts."""

import hashlib
import subprocess
import sys
from pathlib import Path
from types import FunctionType

import numba
from llvmlite.binding import get_host_cpu_name

from evolve.api import Fault, taking_turns
from evolve.sandbox import locate
from evolve.ui import say
from othello.cache import settle_cache_folder

_IMPORTS = {
    "othello": "arena.runner.seeding, othello.features, engines.programs.master, engines.programs.search,"
    " engines.tables, engines.network.prospects",
    "chess": "engines.chess",
}


def compile_once(game: str = "othello") -> None:
    """Compile the kernels of one of our games, unless the cache matches their sources.

    numba notices a change to a kernel's own file only, so a change to any source discards the game's whole cache.
    """
    settle_cache_folder()
    sources = _sources(game)
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    compiler = f"{sys.implementation.cache_tag}-{numba.__version__}-{get_host_cpu_name()}"
    stamp = _cache_of(sources[0]) / f"compiled-{compiler}"
    if _read(stamp) == digest:
        return
    say("Compiling the search; this takes half a minute, once.")
    with taking_turns(str(stamp)):
        earlier = _read(stamp)
        if earlier == digest:  # another process has compiled while we waited
            return
        if earlier:
            _discard_caches(sources)
        # In a new process, since this one may hold the old code.
        compiling = subprocess.run(
            [sys.executable, "-P", "-c", f"import {_IMPORTS[game]}"], capture_output=True, text=True
        )
        if compiling.returncode:
            raise Fault(f"the search did not compile: {compiling.stderr[-500:] or 'is the machine out of memory?'}")
        stamp.write_text(digest)


def _sources(game: str) -> list[Path]:
    [engines] = locate("engines")
    of_chess = [*(engines / "chess").glob("*.py"), *locate("bitchess")[0].glob("*.py")]
    if game == "chess":
        return sorted([*of_chess, engines / "native.py"])
    return sorted({path for folder in locate("othello", "engines") for path in folder.rglob("*.py")} - set(of_chess))


def _discard_caches(sources: list[Path]) -> None:
    for source in sources:
        for stale in _cache_of(source).glob(f"{source.stem}.*.nb[ic]"):
            stale.unlink(missing_ok=True)


def _cache_of(source: Path) -> Path:
    """Returns the folder in which numba caches a source file's kernels. No candidate can write there.

    It is beside the file if this user may write there, and else in the user's own cache folder.
    """
    probe = FunctionType((lambda: None).__code__.replace(co_filename=str(source)), globals())
    try:
        return Path(numba.njit(cache=True)(probe).stats.cache_path)
    except RuntimeError:
        raise Fault(
            f"there is nowhere to keep compiled code: neither {source.parent} nor your home folder is writable;"
            " set XDG_CACHE_HOME to a folder of your own"
        ) from None


def _read(stamp: Path) -> str:
    return stamp.read_text() if stamp.exists() else ""
