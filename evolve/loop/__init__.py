"""The loop that ties the steps together: sample, propose, evaluate, add."""
