"""Runs untrusted code in a process of its own, and talks to it in bytes."""

from evolve.sandbox.channel import Channel
from evolve.sandbox.choice import Sandbox
from evolve.sandbox.learner import serve_learning
from evolve.sandbox.process import Died, NeedsRestart, Overtime, SandboxedProcess
from evolve.sandbox.profile import Caps, Profile, locate
from evolve.sandbox.tracebacks import describe

Cell = SandboxedProcess
"""The name that this class had in release 1."""

__all__ = [
    "Caps", "Cell", "Channel", "Died", "NeedsRestart", "Overtime", "Profile", "Sandbox", "SandboxedProcess", "describe",
    "locate", "serve_learning",
]  # fmt: skip
