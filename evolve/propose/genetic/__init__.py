"""The proposer that needs no model: genetic programming on the source."""
