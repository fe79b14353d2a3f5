from functools import cache
from types import SimpleNamespace

from evolve.source.languages import Language


@cache
def task_in(extension):
    """Returns as much of a task as reading a reply needs, for programs with this file extension."""
    return SimpleNamespace(language=Language(extension), entry="", complete=lambda code: code)
