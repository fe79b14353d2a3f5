"""Tunes the marked constants of a program with CMA-ES."""
