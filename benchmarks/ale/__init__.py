"""The ten lite problems of ALE-Bench, a folder each. Those with a `rules.py` need no judge but ours."""
