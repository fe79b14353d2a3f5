"""Compiling ahead of time, tried on two small kernels in place of ours."""

import subprocess
import sys

import pytest

from arena import precompile
from evolve.errors import Fault

KERNEL = "from numba import njit\n{}\n@njit('int64()', cache=True)\ndef value(): return {}\n"


def test_it_compiles_aloud_once_and_again_when_a_callee_changes(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(precompile, "locate", lambda *_: [tmp_path])
    monkeypatch.setattr(precompile, "_IMPORTS", "import caller")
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
