"""Compiling ahead of time, tried on two small kernels in place of ours."""

import os
import subprocess
import sys

import pytest

from arena import precompile
from evolve.errors import Fault
from tests.helpers import ROOT

KERNEL = "from numba import njit\n{}\n@njit('int64()', cache=True)\ndef value(): return {}\n"


@pytest.mark.slow
def test_it_compiles_with_a_message_once_and_again_when_a_callee_changes(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(precompile, "_sources", lambda game: sorted(tmp_path.glob("*.py")))
    monkeypatch.setattr(precompile, "_IMPORTS", {"othello": "caller"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "caller.py").write_text(KERNEL.format("from callee import value as inner", "inner()"))
    (tmp_path / "callee.py").write_text(KERNEL.format("", 1))
    precompile.compile_once()
    precompile.compile_once()
    assert capsys.readouterr().err.count("Compiling") == 1
    assert len(list(tmp_path.rglob("*.nbi"))) == 2

    (tmp_path / "callee.py").write_text(KERNEL.format("", 22))
    precompile.compile_once()
    assert subprocess.check_output([sys.executable, "-c", "import caller; print(caller.value())"]) == b"22\n"

    (tmp_path / "caller.py").write_text("oops")
    with pytest.raises(Fault, match=r"did not compile(?s:.*)oops"):
        precompile.compile_once()


@pytest.mark.parametrize("variables", [{}, {"XDG_CACHE_HOME": "~/.cache"}, {"XDG_CACHE_HOME": ""}])
def test_a_user_with_no_home_gets_no_cache_in_the_working_directory(tmp_path, variables):
    install, work, temporary = (tmp_path / name for name in ("install", "work", "tmp"))
    for folder in (install, work, temporary):
        folder.mkdir()
    (install / "__pycache__").touch()  # so that not even root can cache beside the source
    (install / "kernel.py").write_text(KERNEL.format("import othello.simd", 1))
    code = "import pwd; pwd.getpwuid = {}.__getitem__; import kernel"  # a user with no entry in /etc/passwd
    variables = variables | {"PYTHONPATH": f"{install}{os.pathsep}{ROOT}", "TMPDIR": str(temporary)}
    subprocess.run([sys.executable, "-c", code], cwd=work, env=variables, check=True)
    assert not list(work.iterdir())
    [cache] = temporary.iterdir()
    assert cache.stat().st_mode & 0o777 == 0o700 and list(cache.rglob("*.nbi"))
