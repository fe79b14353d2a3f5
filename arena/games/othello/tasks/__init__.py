"""The Othello tasks, as `evolve` finds them through its entry point."""

from arena.precompile import compile_once

compile_once()  # compiles the kernels before a task's module imports them, and before any run's clock starts
