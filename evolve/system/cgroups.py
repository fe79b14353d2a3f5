"""Reads the CPU quota that Linux's control groups put on this process, as `docker run --cpus` and Kubernetes do."""

import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MEMBERSHIPS = Path("/proc/self/cgroup")
MOUNT = Path("/sys/fs/cgroup")


def cpu_quota() -> float:
    """Returns the tightest quota, in cores, of this process's groups and those above them. No quota is infinity."""
    try:
        memberships = MEMBERSHIPS.read_text(errors="surrogateescape").splitlines()
    except OSError:
        return math.inf
    quotas = [math.inf]
    for membership in memberships:
        _, controllers, group = membership.split(":", 2)
        if not controllers:  # version 2
            quotas += [_read_quota(folder / "cpu.max") for folder in _folders(MOUNT, group)]
        elif "cpu" in controllers.split(","):  # version 1
            for folder in _folders(MOUNT / "cpu", group):
                quotas.append(_read_quota(folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us"))
    return min(quotas)


def _folders(mount: Path, group: str) -> Iterator[Path]:
    """Yields the folders of a group and of the groups above it.

    A container may have only its own part of the hierarchy mounted, so leading names are dropped until the path exists.
    """
    names = PurePosixPath(group).parts[1:]
    while names and not os.path.isdir(mount.joinpath(*names)):  # noqa: PTH112 (this one never raises)
        names = names[1:]
    for depth in range(len(names) + 1):
        yield mount.joinpath(*names[:depth])


def _read_quota(*files: Path) -> float:
    """Returns the ratio of the two numbers in `files`. A missing file, `max` and -1 all mean no quota."""
    try:
        quota, period = map(int, " ".join(file.read_text() for file in files).split())
    except (OSError, ValueError):
        return math.inf
    return quota / period if quota > 0 and period > 0 else math.inf
