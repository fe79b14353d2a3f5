"""What a task lets its candidates do."""

import json
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

MB = 1 << 20

Confinement = Literal["none", "landlock", "container"]
"""How a fork server confines its candidates. In a `container` it runs one at a time, which may read the whole image."""
CONTAINER_SCRATCH = Path("/.scratch")
"""A container's only writable folder. The name must hide no folder that a task could be in."""


@dataclass(frozen=True)
class Caps:
    """The most that a candidate may use of each resource."""

    memory_mb: int = 512
    """Memory beyond what the preloaded modules take."""
    processes: int = 16
    """Processes and threads together."""
    disk_mb: int = 64
    output_mb: int = 16
    """Standard output and error together, and also the largest message to the judge."""


@dataclass(frozen=True)
class Profile:
    """What a sandboxed process runs, and what it may read and do.

    Python, its installed libraries and the system's shared libraries are always readable.
    """

    entry: str
    """`module:function`. The module is imported once, before any candidate; the function gets the `Channel`."""
    warm_up: str = ""
    """`module:function`, called once before any candidate, for preparation that all of them can inherit."""
    preloaded: tuple[str, ...] = ()
    """More modules to import once, if they are installed."""
    libraries: tuple[str, ...] = ()
    """What candidates import besides numpy, numba and SciPy. A Docker image gets the versions that are here."""
    packages: tuple[str, ...] = ()
    """Packages that are readable even when they are installed from a checkout."""
    hidden: tuple[str, ...] = ()
    """Packages that are unreadable even when they are installed among the libraries."""
    readable: tuple[str, ...] = ()
    """More files and folders that are readable."""
    private: tuple[str, ...] = ()
    """Files and folders that are unreadable although they lie within `readable`."""
    mirrored: tuple[str, ...] = ()
    """A folder, and any folders within it, that the scratch folder imitates with copies and links."""
    subprocesses: bool = False
    """Whether it may start other processes."""
    gpu: bool = False
    """Whether it may use NVIDIA's devices, and what their driver needs of the system."""
    caps: Caps = Caps()
    broker_port: int = 0
    """A TCP port on 127.0.0.1 that it may connect to, or 0 for none. It can reach nothing else."""

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str) -> "Profile":
        fields = json.loads(text)
        fields |= {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
        return Profile(**fields | {"caps": Caps(**fields["caps"])})


def locate(*packages: str) -> list[Path]:
    """Returns the folders of those `packages` that are installed. A plain module gives its file."""
    places: list[str] = []
    for spec in filter(None, map(find_spec, packages)):
        if spec.submodule_search_locations:
            places += spec.submodule_search_locations
        elif spec.origin:
            places.append(spec.origin)
    return list(map(Path, places))
