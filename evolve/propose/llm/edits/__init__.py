"""Turns a model's reply, which holds either SEARCH/REPLACE blocks or a whole program, into a child's source."""
