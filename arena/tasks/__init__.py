"""The Othello tasks, as `evolve` finds them through its entry point."""
