"""The ten lite problems of ALE-Bench, a folder each. The built-in judge handles those with a `rules.py`."""
