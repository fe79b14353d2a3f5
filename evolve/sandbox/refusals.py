"""Recognises the sandbox's refusals in the text of a failure, and names the setting that allows what was refused.

This runs outside the sandbox, so it can see whether the user could have done the same thing.
"""
# ruff: noqa: PTH110 (unlike pathlib, `os.path` accepts any text)

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from evolve.sandbox import landlock
from evolve.sandbox.local import SEARCH_PATH

_AROUND, _MOST_EXCERPTS = 400, 20
"""Only so many characters on each side of a telltale phrase are read, for only so many of its occurrences."""

_CAPS = {"MB of memory": "task.memory_mb", "processes and threads": "task.processes", "MB of disk": "task.disk_mb"}
_CAP_PASSED = re.compile(rf"it passed the cap of \d+ ({'|'.join(_CAPS)})")
_AT_A_CAP = {
    "MB of memory": ("MemoryError", "std::bad_alloc", "Cannot allocate memory", "memory allocation of"),
    "MB of disk": ("File too large", "File size limit exceeded"),
}
_NETWORK = (
    "urlopen error [Errno 1]", "connection: [Errno 1]", "ConnectError: [Errno 1]", "failure in name resolution",
    "APIConnectionError", "connect EPERM", "EAI_AGAIN", "SocketException: Operation not permitted",
    "UnknownHostException", "Could not resolve host", "Couldn't connect to server",
)  # fmt: skip
_NO_GPU = (
    "No CUDA GPUs are available", "Found no NVIDIA driver", "CUDA driver initialization failed", "CUDA_ERROR_NO_DEVICE",
    "cudaGetDeviceCount", "no CUDA-capable device", "communicate with the NVIDIA driver", "Failed to initialize NVML",
)  # fmt: skip
_GPU_DEVICES = ("/dev/nvidia", "/dev/dxg", "/proc/driver/nvidia")

_DENIED = ("ermission denied", "AccessDeniedException")
_DENIED_PATHS = (
    re.compile(r"ermission denied(?::|, \w+) ['\"]([^'\"\n]+)"),  # Python and Node
    re.compile(r"AccessDeniedException: (/\S+)"),
    re.compile(r"['\"`‘](/[^'\"`’\n]+)['\"`’]: (?:\[Errno 13\] )?Permission denied"),  # noqa: RUF001
    re.compile(r"(?<!\S)(/[^\s:]+)(?:: cannot open shared object file)?(?:: | \()Permission denied"),
)
_IN_SCRATCH_FOLDER = re.compile(r"/evolve-\w+/scratch/")
_WRITING = re.compile(r"(?:can't|cannot|could not|couldn't) (?:create|write|remove|touch)|' -> '")
_MISSING = ("No such file or directory", "not found", "ENOENT", "Cannot run program")
_MISSING_PROGRAMS = (
    re.compile(r"No such file or directory: '([\w.+-]+)'"),
    re.compile(r": ([\w.+-]+): (?:command )?not found"),
    re.compile(r"env: .([\w.+-]+).: No such file"),
    re.compile(r"spawn(?:Sync)? ([\w.+-]+) ENOENT"),
    re.compile(r'Cannot run program "([\w.+-]+)"'),
    re.compile(r"not found: ([\w.+-]+)"),  # this and the next are how evaluators word it themselves
    re.compile(r"not found\b[^`]*`([\w.+-]+)`"),
)

_GPU_REFUSED = "The sandbox refused access to the GPU; task.gpu allows it."
_NETWORK_REFUSED = (
    "The sandbox refused access to the network; task.model allows calling a model, and no setting allows any other use."
)


def explain_refusal(text: str) -> str:
    """Returns a sentence that says what the sandbox refused and which setting allows it, or "" if `text` shows none.

    `text` is a traceback, a program's output, or the cause of a death.
    """
    for explain in (_cap, _path, _program, _gpu, _network, _manager, _system_call):
        if sentence := explain(text):
            return sentence
    return ""


def _cap(text: str) -> str:
    caps = [*_matches(text, ("it passed the cap of",), (_CAP_PASSED,))]
    caps += [cap for cap, phrases in _AT_A_CAP.items() if any(phrase in text for phrase in phrases)]
    if not caps:
        return ""
    return f"The sandbox refused more {caps[0].removeprefix('MB of ')} than its cap; {_CAPS[caps[0]]} raises the cap."


def _path(text: str) -> str:
    for excerpt in _excerpts(text, _DENIED):
        for pattern in _DENIED_PATHS:
            for path in pattern.findall(excerpt):
                if path.isprintable() and (sentence := _explain_path(path, bool(_WRITING.search(excerpt)))):
                    return sentence
    return ""


def _explain_path(path: str, writing: bool) -> str:
    """Returns why `path` was refused, or "" if it would be refused to the user too."""
    if path.startswith(_GPU_DEVICES):
        return _GPU_REFUSED
    if path.startswith(("/dev/shm", "/psm_")):
        return "The sandbox refused named shared memory, which no setting allows; use multiprocessing.Array or a file."
    if path.startswith("/dev/"):
        return f"The sandbox refused the device {path}; task.readable allows reading it, and task.gpu allows a GPU."
    if not path.startswith("/"):  # a file of the scratch folder, unless it is a program on the PATH
        program = None if "/" in path else shutil.which(path)
        return f"The sandbox refused to run {program}; add its folder to task.readable." if program else ""
    if _IN_SCRATCH_FOLDER.search(path):
        return ""
    if path.startswith("/proc/"):
        return f"The sandbox refused access to {path}; it keeps /proc closed, where other processes' keys are."
    if not os.path.exists(path):  # reading a missing file fails in another way
        folder = next(folder for folder in Path(path).parents if os.path.exists(folder))
        return _writing_refused(path) if os.access(folder, os.W_OK) else ""
    if landlock.is_system_path(Path(path)):
        path = os.path.realpath(path)  # Debian links many files under /usr to /etc, which is closed
    if writing or landlock.is_system_path(Path(path)):
        return _writing_refused(path) if os.access(path, os.W_OK) else ""
    if not os.access(path, os.R_OK):
        return ""
    return f"The sandbox refused access to {path}; add it to task.readable to read or run it (writing stays refused)."


def _writing_refused(path: str) -> str:
    return (
        f"The sandbox refused to write {path}, and no setting allows writing outside its scratch folder, "
        "which is the working folder and $TMPDIR."
    )


def _program(text: str) -> str:
    for name in _matches(text, _MISSING, _MISSING_PROGRAMS):
        found = shutil.which(name)
        if found and not shutil.which(name, path=SEARCH_PATH):
            return (
                f"The sandbox's PATH does not hold {name}; add {Path(found).parent} to PATH in task.env, "
                "and to task.readable with the files that the program needs."
            )
    return ""


def _gpu(text: str) -> str:
    has_gpu = any(map(os.path.exists, ("/dev/nvidiactl", "/dev/dxg")))
    return _GPU_REFUSED if has_gpu and any(phrase in text for phrase in _NO_GPU) else ""


def _network(text: str) -> str:
    return _NETWORK_REFUSED if any(phrase in text for phrase in _NETWORK) else ""


def _manager(text: str) -> str:
    """A manager's server dies when its socket is refused, which its parent sees only as the end of a pipe."""
    if "EOFError" in text and "Manager(" in text:
        return "The sandbox refused the socket of multiprocessing.Manager, which no setting allows; use a Queue."
    return ""


def _system_call(text: str) -> str:
    """Explains the error that seccomp gives. It names no call, so the source lines of a traceback are the only clue."""
    if "Operation not permitted" not in text:
        return ""
    if "socket" in text or "connect" in text:
        return _NETWORK_REFUSED
    return (
        "The sandbox refused a system call, as it does for links, other processes and the network; "
        "task.model allows calling a model, and no setting allows the rest."
    )


def _matches(text: str, phrases: tuple[str, ...], patterns: tuple[re.Pattern[str], ...]) -> Iterator[str]:
    """Yields what `patterns` capture near `phrases`."""
    for excerpt in _excerpts(text, phrases):
        for pattern in patterns:
            yield from pattern.findall(excerpt)


def _excerpts(text: str, phrases: tuple[str, ...]) -> Iterator[str]:
    """Yields the lines that hold one of `phrases`, cut to a length that any pattern can search quickly."""
    for phrase in phrases:
        end = 0
        for _ in range(_MOST_EXCERPTS):
            start = text.find(phrase, end)
            if start < 0:
                break
            end = start + len(phrase)
            before, after = text[max(start - _AROUND, 0) : start], text[start : end + _AROUND]
            yield before.rpartition("\n")[2] + after.partition("\n")[0]
