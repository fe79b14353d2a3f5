"""Packing a task's folder, and unpacking an archive that may be a stranger's."""

import io
import os
import pwd
import tarfile

import pytest

from evolve.errors import Fault
from evolve.system.bundles import FileBundle, unpack
from tests.helpers import task_folder

pytestmark = pytest.mark.usefixtures("own_cache")


def test_a_bundle_holds_contents_and_links_but_nothing_private(tmp_path):
    task = task_folder(tmp_path / "task", _env="key")
    (task / "link").symlink_to(".env")
    packed = FileBundle({".": task}, [task / ".env"]).pack()
    os.utime(task / "evaluator.py", (1, 1))
    assert FileBundle({".": task}, [task / ".env"]).pack() == packed and b"key" not in packed
    assert sorted(path.name for path in unpack(packed).iterdir()) == ["evaluator.py", "initial_program.py", "link"]
    assert (unpack(packed) / "link").is_symlink()


def test_links_out_of_the_folder_and_executable_files_survive(tmp_path):
    task = task_folder(tmp_path / "task", **{"bin/run_sh": "true"})
    (task / "bin/run.sh").chmod(0o700)
    targets = {"absolute": str(tmp_path), "relative": "../data"}
    for name, target in targets.items():
        (task / name).symlink_to(target)
    before = tmp_path.stat().st_mode
    unpacked = unpack(FileBundle({".": task}).pack())
    assert {name: str((unpacked / name).readlink()) for name in targets} == targets
    assert (unpacked / "bin/run.sh").stat().st_mode & 0o777 == 0o755
    assert tmp_path.stat().st_mode == before


@pytest.mark.parametrize("names", [["{}/out"], ["../../../../out"], ["link", "link/out"], ["link", "link"]])
def test_a_strangers_archive_writes_nothing_outside_its_folder(tmp_path, names):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for index, name in enumerate(names):
            entry = tarfile.TarInfo(name.format(tmp_path))
            if index < len(names) - 1:
                entry.type = tarfile.SYMTYPE
                entry.linkname = str(tmp_path / "out" if names[-1] == name else tmp_path)
            archive.addfile(entry)
    with pytest.raises(tarfile.TarError, match="out of place"):
        unpack(packed.getvalue())
    assert not (tmp_path / "out").exists()


def test_a_damaged_archive_is_refused(tmp_path):
    packed = FileBundle({".": task_folder(tmp_path / "task")}).pack()
    for damaged in (b"", b"not an archive", packed[:1040]):
        with pytest.raises(tarfile.TarError):
            unpack(damaged)


@pytest.mark.parametrize("cache", ["", "~/.cache", f"{os.devnull}/cache"])
def test_with_nowhere_to_unpack_it_names_the_remedy_and_makes_no_folder(tmp_path, monkeypatch, cache):
    packed = FileBundle({".": task_folder(tmp_path / "task")}).pack()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", cache)
    monkeypatch.delenv("HOME", raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    with pytest.raises(Fault, match="set XDG_CACHE_HOME"):
        unpack(packed)
    assert [path.name for path in tmp_path.iterdir()] == ["task"]
