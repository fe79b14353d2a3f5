"""Turning replies into programs: diffs, rewrites, and the blocks that confine both."""
