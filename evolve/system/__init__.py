"""The machine that we run on: its files, its cores, its disk and its signals."""
