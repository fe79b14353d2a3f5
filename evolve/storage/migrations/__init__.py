"""Alembic migrations for the database of a run, applied when it is opened."""
