"""The machine that we run on: its files, its cores and its disk."""
