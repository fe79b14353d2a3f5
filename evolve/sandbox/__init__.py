"""Runs untrusted code in a process of its own, and talks to it in bytes."""

from evolve.sandbox.channel import Channel
from evolve.sandbox.choice import Sandbox
from evolve.sandbox.learner import serve_learning
from evolve.sandbox.process import Died, NeedsRestart, Overtime, SandboxedProcess
from evolve.sandbox.profile import Caps, Profile, locate
from evolve.sandbox.refusals import explain_refusal
from evolve.sandbox.semaphores import STARTUP_FOLDER
from evolve.sandbox.tracebacks import describe

Cell = SandboxedProcess
"""The name that this class had in release 1."""

__all__ = [
    "STARTUP_FOLDER", "Caps", "Cell", "Channel", "Died", "NeedsRestart", "Overtime", "Profile", "Sandbox",
    "SandboxedProcess", "describe", "explain_refusal", "locate", "serve_learning",
]  # fmt: skip
