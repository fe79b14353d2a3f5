"""Studies: arms of settings, each run on the same seeds, rated on one scale and compared."""
