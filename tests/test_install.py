"""The package as users get it: installed outside the checkout, with no network, in a path with a space."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.helpers import ROOT, program

WHEELS = ROOT / ".venv/wheels"
PYTHON = Path("/usr/bin/python{}.{}".format(*sys.version_info))
"""One that other users can read, of the version that the wheels are for."""
NOBODY = 65534
PACKAGES = [path.parent.name for path in ROOT.glob("*/py.typed")]
OFFLINE = ("--quiet", "--no-index", "--find-links", WHEELS, "--no-cache-dir")
MATCH = ("--games", 2, "--clock", 200, "--workers", 1, "--json")

PLAY_UNTIL_IT_MOVES = """
from arena.cli import main
from arena.viewer.window import Window

def step(window, step=Window.step):
    step(window)
    if window.view.ply or window.view.notice:
        print(window.view.record.names[0], window.view.ply, window.view.notice)
        window.open = False

Window.step = step
main()
"""

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not WHEELS.is_dir(), reason="needs the wheelhouse: make .venv/wheels"),
    pytest.mark.skipif(not (PYTHON.exists() and shutil.which("git")), reason=f"needs git, and {PYTHON} with venv"),
]


class User:
    """Inherits no variable, so the checkout cannot be found."""

    def __init__(self, home, uid=None):
        home.mkdir()
        self.home, self.identity = home, {"user": uid, "group": uid, "extra_groups": []} if uid else {}
        self.variables = {"HOME": str(home), "PATH": f"{home.parent}/venv/bin:{os.defpath}", "SDL_VIDEODRIVER": "dummy"}
        if uid:
            os.chown(home, uid, uid)

    def run(self, *words, status=0, **variables):
        options = {"cwd": self.home, "env": self.variables | variables, "umask": 0o022, **self.identity}
        done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr and "Warning" not in done.stderr
        return done

    def try_everything(self):
        small = ("--set", "task.games=4", "--set", "task.final_games=0", "--set", "task.stages=master:1")
        first = self.run("evolve", "run", "othello", "--iterations", 1, "--workers", 1, *small, "--json")
        status, compiled = json.loads(first.stdout), self.compiled()
        assert first.stderr.startswith("Compiling") and first.stderr.count("Compiling") == 1
        assert (status["evaluated"], status["failed"]) == (1, 0)

        played = self.run("python", "-c", PLAY_UNTIL_IT_MOVES, "play", "--colour", "white")
        assert played.stdout.splitlines()[-1] == f"{Path(status['run']).name}@{status['best']['id']} 1 None"
        assert not played.stderr
        (self.home / "sly.py").write_text(program(head="__import__('engines.search')"))
        match = json.loads(self.run("arena", "match", "master", "sly.py", *MATCH).stdout)
        assert (match["wins"], list(match["details"])) == (2, ["sly.py"])
        assert compiled and self.compiled() == compiled

        self.run("evolve", "report", "--out", "my report.html")
        assert "against each opponent" in (self.home / "my report.html").read_text()
        packing = self.run("evolve", "run", "packing", "--iterations", 1, "--start", "naive", "--workers", 1, "--json")
        assert json.loads(packing.stdout)["best"]["score"] > 0

    def compiled(self):
        return {path: path.stat().st_mtime_ns for path in self.home.parent.rglob("*.nb[ic]")}


def files_in(folder):
    found = (path for package in PACKAGES for path in (folder / package).rglob("*"))
    return {path.relative_to(folder) for path in found if path.is_file() and "__pycache__" not in path.parts}


@pytest.fixture
def place():
    """Other users cannot enter pytest's own folders."""
    with tempfile.TemporaryDirectory(prefix="my install ") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_once_installed(place, source):
    owner, copy = User(place / "owner"), place / "source"
    for name in [*files_in(ROOT), "pyproject.toml", "README.md", ".gitignore"]:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    owner.run(PYTHON, "-m", "venv", place / "venv")
    if source == "wheel":
        owner.run("pip", "wheel", *OFFLINE, "--no-deps", copy)
        [target] = owner.home.glob("*.whl")
    else:
        for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
            owner.run("git", "-C", copy, "-c", "user.name=A", "-c", "user.email=a@example.org", *words)
        target = f"git+{copy.as_uri()}"
    owner.run("pip", "install", *OFFLINE, "--no-compile", target)
    shutil.rmtree(copy)
    assert files_in(next(place.glob("venv/lib/*/site-packages"))) == files_in(ROOT)
    owner.try_everything()

    if os.getuid():
        pytest.skip("the rest needs root, to act as a user who cannot write to the install")
    guest = User(place / "guest", NOBODY)
    for words in (["arena", "perft", 1], ["evolve", "run", "othello"]):
        [line] = guest.run(*words, status=1, HOME="/nonexistent").stderr.splitlines()
        assert "set XDG_CACHE_HOME" in line
    if source == "git":
        guest.variables |= {"HOME": "/nonexistent", "XDG_CACHE_HOME": str(guest.home)}
    guest.try_everything()
