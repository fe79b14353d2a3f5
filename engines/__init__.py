"""Everything that picks a move: the built-in `ai()` programs, their search, and adapters for outside engines."""
