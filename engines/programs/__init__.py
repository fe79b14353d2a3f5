"""The built-in players. Each file is a whole `ai()` program, fit to copy or to start a run from."""
