"""Othello: its tasks, its pictures for the report, its endgame problems and the training of `master`."""
