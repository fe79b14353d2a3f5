"""The window in which games are played, watched and replayed. pygame is imported only once one opens."""
