"""Landlock: which files a process may open. The constants are those of the kernel's `linux/landlock.h`."""

import errno
import os
import shutil
import site
import stat
import struct
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from evolve.sandbox import libc
from evolve.sandbox.profile import Profile, locate
from evolve.sandbox.semaphores import STARTUP_FOLDER

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(6))
_MAKE_DIR, _MAKE_REG, _REFER, _TRUNCATE, _IOCTL = (1 << bit for bit in (7, 8, 13, 14, 15))
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_ON_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_WRITE = _READ | _ON_FILES | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_REG | _REFER  # no links, no devices
_RIGHTS_KNOWN_TO_ABI = {1: 13, 2: 14, 3: 15, 4: 15}
_SCOPE_SOCKETS_AND_SIGNALS = 3
SIGNALS_ABI = 6

_SYSTEM = (
    "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache",
    "/proc/cpuinfo", "/sys/devices/system/cpu", "/dev/urandom", "/dev/zero",
)  # fmt: skip
_PROGRAMS = ("/bin", "/usr/bin", "/usr/libexec", "/usr/include", "/usr/local/bin", "/usr/local/include", "/usr/share")
_TOOLCHAIN_SETTINGS = (
    "java*/*.cfg", "java*/logging.properties", "java*/net.properties", "java*/security", "ssl/openssl.cnf",
    "R/ldpaths", "R/Makeconf", "R/Renviron",
)  # fmt: skip
"""Patterns for the files under /etc that Java, Node and R need.

Java's `management` and R's `Renviron.site` and `Rprofile.site` are left out, because they can hold passwords.
"""
_CPU_QUOTA = ("/sys/fs/cgroup/cpu.max", "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us")
"""joblib, and so scikit-learn, fails if these exist and cannot be read."""
_MEMORY_TOTALS = "/proc/meminfo"
"""Evaluators read this through psutil to decide how many processes to start. It describes no single process."""
_CERTIFICATES = ("/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust/extracted")
"""The authorities' public certificates. An HTTP client loads them when it is made, even for plain HTTP."""
_FOR_GPUS = (
    "/proc/driver/nvidia", "/proc/driver/nvidia-uvm", "/proc/driver/nvidia-caps", "/proc/devices", "/proc/meminfo",
    "/proc/modules", "/proc/sys/vm", "/sys/bus/pci", "/sys/devices", "/sys/module",
    "/usr/local/cuda", "/usr/local/nvidia", "/sbin/ldconfig", "/sbin/ldconfig.real",
)  # fmt: skip

Grant = tuple[Path, int]


@cache
def abi() -> int:
    """Returns the kernel's Landlock version, or 0 if it has none."""
    try:
        return libc.call("syscall", _CREATE_RULESET, 0, 0, 1) if sys.platform == "linux" else 0
    except OSError:
        return 0


def is_system_path(path: Path) -> bool:
    """Returns whether `path` is among the system's libraries and programs, which need no setting to be readable."""
    return any(path.is_relative_to(root) for root in (*_SYSTEM, *_PROGRAMS))


def grants_for(profile: Profile) -> list[Grant]:
    """Returns what a profile's candidates may open. A package's folder is granted, never the checkout around it."""
    libraries = site.getsitepackages()
    if site.ENABLE_USER_SITE:
        libraries.append(site.getusersitepackages())
    roots = [*_SYSTEM, *libraries, sysconfig.get_path("stdlib"), f"{sys.base_prefix}/{sys.platlibdir}"]
    roots += [*map(str, locate(*profile.packages)), *profile.readable]
    if profile.subprocesses:
        roots += [*_PROGRAMS, *_CPU_QUOTA, _MEMORY_TOTALS]
        roots += [sys.executable, f"{sys.prefix}/pyvenv.cfg", str(STARTUP_FOLDER)]
        roots += [str(path) for pattern in _TOOLCHAIN_SETTINGS for path in Path("/etc").glob(pattern)]
    if profile.subprocesses or profile.broker_port:
        roots += _CERTIFICATES
    devices = [Path(os.devnull)]
    device_rights = _ON_FILES
    if profile.gpu:
        device_rights |= _IOCTL
        roots += [*_FOR_GPUS, sysconfig.get_path("include")]  # Triton compiles its launchers against Python
        devices += [*Path("/dev").glob("nvidia*"), Path("/dev/dxg")]
    hidden = [*(folder.resolve() for folder in locate(*profile.hidden)), *map(Path, profile.private)]
    grants = [(device, device_rights) for device in devices]
    for path in {Path(root).resolve() for root in roots}:
        grants += _all_but(path, hidden)
    return grants


def make_ruleset(grants: Iterable[Grant], scratch: Path) -> int:
    """Returns a descriptor for the rules that allow only `grants` and a scratch folder."""
    attributes = struct.pack("QQQ", _handled(), 0, _SCOPE_SOCKETS_AND_SIGNALS if abi() >= SIGNALS_ABI else 0)
    ruleset = libc.call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path, rights in (*grants, (scratch, _WRITE)):
        _allow(ruleset, path, rights)
    return ruleset


def restrict(ruleset: int, *, gpu: bool) -> None:
    """Confine this process to a ruleset, irreversibly."""
    if gpu:  # CUDA reads its own memory map, and names its threads
        _allow(ruleset, Path("/proc/self"), _READ | _ON_FILES)
    libc.call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    if abi() == 1:
        os.replace = _replace_by_copying  # type: ignore[assignment]


def _replace_by_copying(source: str, target: str, replace: Any = os.replace, **folders: int) -> None:
    """The first Landlock refuses every move between folders. Caches, such as Triton's, finish their files that way."""
    try:
        replace(source, target, **folders)
    except OSError as error:
        if error.errno != errno.EXDEV or folders:
            raise
        shutil.move(source, target, shutil.copyfile)


def _handled() -> int:
    """Returns the mask of all the rights that this kernel's Landlock knows."""
    return (1 << _RIGHTS_KNOWN_TO_ABI.get(abi(), 16)) - 1


def _allow(ruleset: int, path: Path, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except (FileNotFoundError, PermissionError):
        return
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= _ON_FILES | _IOCTL
    libc.call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights & _handled(), descriptor), 0)
    os.close(descriptor)


def _all_but(path: Path, hidden: list[Path]) -> Iterator[Grant]:
    """Yields grants to read `path` except for `hidden`. Landlock cannot deny, so their siblings are granted singly."""
    if path in hidden:
        return
    if any(secret.is_relative_to(path) for secret in hidden):
        yield path, _READ_DIR
        for entry in path.iterdir():
            if not entry.is_symlink():
                yield from _all_but(entry, hidden)
    else:
        yield path, _READ
