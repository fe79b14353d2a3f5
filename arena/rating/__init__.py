"""Rates stored games, and shows the ratings as a leaderboard."""
