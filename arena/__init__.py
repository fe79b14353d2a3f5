"""Othello matches, ratings and tasks. The public interface is `arena.api`.

Nothing is imported here: `arena.guest` runs inside the sandbox, and must not bring the opponents with it.
"""
