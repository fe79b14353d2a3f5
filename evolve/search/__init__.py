"""The sample step: which programs become parents, judging by what the run has found so far."""
