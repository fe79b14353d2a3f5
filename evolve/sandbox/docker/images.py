"""Builds Docker images on first use. An image's tag is a digest of all that goes into it."""

import hashlib
import os
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.metadata import packages_distributions, version
from importlib.resources import files
from pathlib import Path
from typing import Any

import docker

from evolve.errors import Fault
from evolve.sandbox.docker.engine import LABEL
from evolve.sandbox.profile import Caps, Profile, locate
from evolve.system.bundles import FileBundle
from evolve.system.machine import taking_turns
from evolve.ui.terminal import say

BASE_VARIABLE = "EVOLVE_DOCKER_BASE"

_COMMON = ("numpy", "numba", "llvmlite", "scipy")


def for_profile(client: docker.APIClient, profile: Profile) -> str:
    """Returns the tag of a profile's image.

    Our code and the task's files are copied in, not mounted, so the engine need not share this file system.
    """
    code = {name.partition(":")[0].partition(".")[0] for name in (profile.entry, profile.warm_up) if name}
    roots = {f"root/opt/evolve/{path.name}": path for path in locate(*sorted({"evolve", *code, *profile.packages}))}
    roots |= {f"root{path}": Path(path).resolve() for path in profile.readable}
    texts = {
        "Dockerfile": (files(__package__) / "Dockerfile").read_text(),
        "profile.json": replace(profile, caps=Caps()).to_json(),
    }
    arguments = {
        "BASE": os.environ.get(BASE_VARIABLE) or f"python:3.{sys.version_info.minor}-slim",
        "COMMON": _pinned(_COMMON),
        "LIBRARIES": _pinned(_distributions(set(profile.libraries) - set(_COMMON))),
    }
    return build(client, profile.entry, FileBundle(roots, set(map(Path, profile.private))), texts, arguments)


def build(
    client: docker.APIClient, purpose: str, bundle: FileBundle, texts: Mapping[str, str], arguments: dict[str, str]
) -> str:
    """Build an image from `bundle` and `texts`, unless it exists, and return its tag."""
    tag = f"{LABEL}:{hashlib.sha256(repr((bundle.stamp, texts, arguments)).encode()).hexdigest()[:16]}"
    with taking_turns("building an image"):
        if client.images(tag, quiet=True):
            return tag
        say(f"Building a Docker image for {purpose}, once. The first takes a few minutes.")
        with tempfile.TemporaryFile() as context:
            bundle.write(context, texts)
            context.seek(0)
            options: Any = {"tag": tag, "buildargs": arguments, "labels": {LABEL: "image"}, "forcerm": True, "rm": True}
            log = deque[str](maxlen=8)
            for event in client.build(fileobj=context, custom_context=True, decode=True, **options):
                if "error" in event:
                    raise Fault(f"Docker cannot build the image for {purpose}: {event['error']}. {''.join(log)[-600:]}")
                log.append(event.get("stream", ""))
    return tag


def _distributions(modules: set[str]) -> set[str]:
    """Returns the installed distributions that provide `modules`, except our own, which is on no package index."""
    providers = packages_distributions() if modules else {}
    return {name for module in modules for name in providers.get(module, ())} - set(providers.get("evolve", ()))


def _pinned(distributions: Iterable[str]) -> str:
    return " ".join(f"{name}=={version(name).partition('+')[0]}" for name in sorted(distributions))
