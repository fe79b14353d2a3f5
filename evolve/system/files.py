"""Reading the user's files, and writing ours."""

import os
from pathlib import Path

from evolve.errors import UserError

AnyPath = str | os.PathLike[str]

LARGEST_FILE = 1 << 20


def expand_home(path: AnyPath) -> Path:
    """Returns the path with a leading `~` replaced by the home folder."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise UserError(f"there is no home folder for the ~ in {path}; give the whole path") from None


def read_text(path: Path, limit: int = LARGEST_FILE, limit_in_words: str = "") -> str:
    """Returns the text of a UTF-8 file, which may have a byte-order mark and any line ends."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            too_large = path.stat().st_size > limit
            text = "" if too_large else file.read(limit + 1)  # a pipe has no size, so the read is bounded too
            if too_large or len(text) > limit:
                raise UserError(f"{path} is larger than the limit of {limit_in_words or f'{limit >> 20} MB'}")
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    return text


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that a reader, or a crash, sees either the old content or the new."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(_encoded(content))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def save(path: Path, text: str | bytes) -> None:
    """Write a file that the user chose, creating its folder. Raises `UserError` if that fails."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():  # a device or a pipe, such as /dev/null, must not be replaced
            path.write_bytes(_encoded(text))
        else:
            write_atomically(Path(os.path.realpath(path)), text)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def _encoded(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.encode(errors="replace")
