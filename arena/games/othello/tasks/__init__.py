"""The Othello tasks, as `evolve` finds them through its entry point."""

from arena.precompile import compile_once

compile_once()  # before a task's module would, and before any run's clock starts
