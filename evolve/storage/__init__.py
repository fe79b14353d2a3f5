"""The add step: a run's folder, its database, and the migrations of that database."""
