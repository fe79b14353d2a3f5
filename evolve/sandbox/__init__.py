"""Runs untrusted code in a process of its own, and talks to it in bytes."""

from evolve.sandbox.cell import Cell, Died, Overtime
from evolve.sandbox.channel import Channel
from evolve.sandbox.choice import Sandbox
from evolve.sandbox.mistakes import describe
from evolve.sandbox.profile import Caps, Profile

__all__ = ["Caps", "Cell", "Channel", "Died", "Overtime", "Profile", "Sandbox", "describe"]
