"""Stands in for the part of ShinkaEvolve that evaluators import, unless ShinkaEvolve is installed."""

from _installed_peer import prefer_installed  # type: ignore[import-not-found]

prefer_installed(__name__)
