"""What a task lets its candidates do."""

import json
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

MB = 1 << 20

Confinement = Literal["none", "landlock", "container"]
"""How a fork server holds its candidates. In a `container` it has one at a time, and all that can be read is theirs."""
CONTAINER_SCRATCH = Path("/.scratch")
"""A container's only writable folder. The name must hide no folder that a task could be in."""


@dataclass(frozen=True)
class Caps:
    memory_mb: int = 512
    """On top of what the preloaded modules take."""
    processes: int = 16
    """Processes and threads together."""
    disk_mb: int = 64
    output_mb: int = 16
    """Standard output and error together, and also the largest message to the judge."""


@dataclass(frozen=True)
class Profile:
    """Python, its installed libraries and the system's shared libraries are always readable."""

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
    """More files and folders."""
    private: tuple[str, ...] = ()
    """Files and folders that are unreadable although they lie in those."""
    mirrored: tuple[str, ...] = ()
    """A folder, and any folders within it, that the scratch folder imitates with copies and links."""
    subprocesses: bool = False
    gpu: bool = False
    """NVIDIA's devices, and what its driver needs of the system."""
    caps: Caps = Caps()

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str) -> "Profile":
        fields = json.loads(text)
        fields |= {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
        return Profile(**fields | {"caps": Caps(**fields["caps"])})


def locate(*packages: str) -> list[Path]:
    """The folders of those that are installed, or the files of plain modules."""
    specs = filter(None, map(find_spec, packages))
    return [Path(place) for spec in specs for place in spec.submodule_search_locations or filter(None, [spec.origin])]
