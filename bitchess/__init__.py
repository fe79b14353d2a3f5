"""Chess on bitboards, as numba kernels. `board` has the rules, and `convert` connects them to python-chess."""
