"""Coding agents as proposers."""
