"""Chess: its rules by python-chess, its players, its protocols and its task."""
