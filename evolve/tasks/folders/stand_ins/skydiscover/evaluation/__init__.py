"""Stands in for SkyDiscover's package of evaluators."""

from _installed_peer import add_installed  # type: ignore[import-not-found]

from .evaluation_result import EvaluationResult as EvaluationResult

add_installed(__name__)
