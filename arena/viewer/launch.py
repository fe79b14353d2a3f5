"""The viewer's commands as functions. Each returns when its window is closed."""

from os import PathLike


def play(player: str | PathLike[str] | None = None, **options: object) -> None:
    raise NotImplementedError


def watch(a: str | PathLike[str], b: str | PathLike[str], **options: object) -> None:
    raise NotImplementedError


def replay(source: str | PathLike[str], **options: object) -> None:
    raise NotImplementedError
