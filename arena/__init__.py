"""Matches, ratings, tasks and a viewer for board games. The public interface is `arena.api`.

Nothing is imported here, because `arena.runner` runs inside the sandbox and must not load the opponents there.
"""
