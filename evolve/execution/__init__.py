"""The evaluate step: runs jobs on worker processes, on this machine or on a Ray cluster."""
