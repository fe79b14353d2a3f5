"""Starts, resumes and forks runs: gathers the settings, builds the parts that they name, and runs the loop."""
