"""The propose step: a proposer turns a plan into a child program. Each kind of proposer has a folder here."""
