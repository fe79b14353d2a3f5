"""What the sandbox lets a folder's evaluator read and do."""

from dataclasses import replace
from pathlib import Path

from evolve.sandbox import Caps, Profile
from evolve.tasks.folders import environment, layout, parent_files
from evolve.tasks.folders.contents import Contents
from evolve.tasks.folders.settings import FolderSettings

_RUNNER = "evolve.tasks.folders.runner"


def caps(settings: FolderSettings) -> Caps:
    return Caps(settings.memory_mb, settings.processes, settings.disk_mb, output_mb=64)


def for_holdout(contents: Contents, settings: FolderSettings, python: Path | None) -> Profile:
    """Returns the profile that can read the held-out data. `python` is the evaluator's own interpreter."""
    above = list(parent_files.locate(contents.folder, settings.parent_files).values())
    profile = Profile(
        f"{_RUNNER}:serve",
        warm_up=f"{_RUNNER}:warm_up",
        preloaded=layout.worth_preloading([contents.evaluator, *contents.starts[:1], *above]),
        libraries=layout.libraries(contents.folders, above),
        packages=("evolve",),  # for `evolve.state` and the stand-ins, also in a subprocess
        readable=(str(contents.folder), *settings.readable),
        private=tuple(map(str, contents.private)),
        mirrored=tuple(map(str, contents.folders)),
        subprocesses=True,
        gpu=settings.gpu,
        caps=caps(settings),
    )
    if not python:
        return profile
    readable = (*profile.readable, *environment.folders_of(python))
    return replace(profile, entry=f"{_RUNNER}:hand_over", preloaded=(), readable=readable)


def for_selection(holdout: Profile, contents: Contents) -> Profile:
    return replace(holdout, private=(*holdout.private, *map(str, contents.held_out)))


def for_learning(selection: Profile) -> Profile:
    return replace(selection, entry=f"{_RUNNER}:learn")
