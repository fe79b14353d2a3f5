"""Reads a program's source: its language, the blocks that may change, and the marks for mutation."""
