"""What a task lets its candidates do."""

from dataclasses import dataclass

MB = 1 << 20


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
