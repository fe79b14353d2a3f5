"""Statistics of matches, as pure functions of counts: Elo and the sequential test."""
