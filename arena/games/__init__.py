"""One folder for each game, with its tasks for `evolve`, its pictures for the report, and its own commands."""
