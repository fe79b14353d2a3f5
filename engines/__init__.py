"""Whatever picks a move: built-in `ai()` programs, and adapters for outside engines."""
