"""The number of cores follows the CPU quota of this process's cgroups."""

import os

import pytest

from evolve.system import cgroups
from evolve.system.machine import cores


def version_1(folder, quota):
    return {f"cpu/{folder}/cpu.cfs_quota_us": quota, f"cpu/{folder}/cpu.cfs_period_us": 100_000}


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "1000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/a/b:c", {"a/cpu.max": "300000 100000", "a/b:c/cpu.max": "max 100000"}, 3),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "100000 50000", "other/cpu.max": "1 100000"}, 2),
        ("3:cpu,cpuacct:/a/b\n0::/", version_1("a", 400_000) | version_1("a/b", -1), 4),
        ("3:cpu:/docker/id", version_1(".", 500_000), 5),
        ("3:cpu:/docker/id/inner", version_1(".", 500_000) | version_1("inner", 200_000), 2),
        ("4:cpuset:/a\n3:cpu:/", version_1("a", 100_000), 64),
        (None, {}, 64),
    ],
)
def test_cores_follow_the_tightest_quota(tmp_path, monkeypatch, memberships, files, expected):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    if memberships:
        (tmp_path / "memberships").write_text(f"{memberships}\n")
    monkeypatch.setattr(cgroups, "MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)))
    assert cores() == expected
