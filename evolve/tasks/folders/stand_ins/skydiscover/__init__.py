"""Stands in for the part of SkyDiscover that evaluators import."""

from _installed_peer import add_installed  # type: ignore[import-not-found]

add_installed(__name__)  # first, because the subpackage looks for its installed twin in this package's path

from .evaluation import EvaluationResult as EvaluationResult  # noqa: E402
