"""Plays games: players, pairs of games, matches, game files and the GTP server."""
