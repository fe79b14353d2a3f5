"""Stands in for ShinkaEvolve's core."""

from .wrap_eval import run_shinka_eval as run_shinka_eval
