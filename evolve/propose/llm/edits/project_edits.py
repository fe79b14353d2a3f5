"""Applies a reply to a project of several files: all of its edits, or none."""

import re
from collections import defaultdict
from collections.abc import Mapping

from evolve import project
from evolve.errors import Unusable
from evolve.project import File
from evolve.propose.llm.edits import diffs
from evolve.propose.llm.edits.diffs import Hunk
from evolve.propose.llm.edits.fences import split_blocks
from evolve.propose.llm.edits.replies import Parts
from evolve.source import blocks
from evolve.source.languages import language_of
from evolve.source.syntax import PROSE

_DECORATED_NAME = re.compile(
    r"[\s#*`>/-]*+(?:(?:@@@ )?(?:new )?file(?: ?name)?\b[:* ]++)?[*`\"' ]*+(?P<name>.*?)(?: \([\w ]+\))?[*`\"':\s]*",
    re.IGNORECASE,
)
_LIKE_A_PATH = re.compile(r"[\w./+-]*[./][\w./+-]*\w|Makefile|Dockerfile")
_LONGEST_HEADING = 600
_OUTER_FOLDERS = ("./", "initial_program/", "evolved_program/")
_HOW = "give SEARCH/REPLACE blocks, each after a line that holds only its file's name"


def edit(answer: str, parent: str, cut_off: bool, longest: int) -> Parts:
    """Returns the reasoning and the new project. `longest` limits each file that grows.

    The reply has SEARCH/REPLACE blocks, or else whole files in code blocks. Each follows a line that names its file.
    """
    if cut_off:
        raise Unusable("the reply was cut off, so some of its edits may be missing; be brief")
    files = project.files_of(parent)
    reasoning, hunks = diffs.parse(answer)
    if hunks:
        texts = {name: _edited(files.get(name), name, own, longest) for name, own in _by_file(hunks, files).items()}
        names = {hunk.heading.strip() for hunk in hunks if _file_named(hunk.heading, files)}
        reasoning = "\n".join(line for line in reasoning.split("\n") if line.strip() not in names).strip()
    else:
        reasoning, texts = _whole_files(answer, files)
    return Parts(reasoning, with_texts(parent, texts, longest))


def with_texts(parent: str, texts: Mapping[str, str | None], longest: int) -> str:
    """Returns the project with new texts for some files, where None deletes one. Raises `Unusable` if it may not."""
    files, free = project.files_of(parent), blocks.free_files(parent)
    for name, text in texts.items():
        old = files.get(name)
        if old and text == old.text:
            continue
        if old and name not in free:
            raise Unusable(f"it changes {name}, which has no EVOLVE-BLOCK markers and so may not change")
        if text is not None:
            files[name] = _checked(old or File(name, "", added=True), text, longest)
        elif blocks.has_blocks(files.pop(name).text):
            raise Unusable(f"it deletes {name}, in which only the lines between the EVOLVE-BLOCK markers may change")
    source = project.join(files.values())
    project.check(source)
    return source


def _file_named(line: str, files: dict[str, File]) -> str:
    """Returns the file that a line names, as in `**src/a.py**` or `# File: a.py`, or an empty string."""
    if line.strip() in files:
        return line.strip()
    found = _DECORATED_NAME.fullmatch(line) if len(line) <= _LONGEST_HEADING else None
    name = found["name"] if found else ""
    for prefix in _OUTER_FOLDERS:
        name = name if name in files else name.removeprefix(prefix)
    if line.lstrip(" `*").startswith("/") and not line.lstrip().startswith("// "):  # so that it is refused
        return f"/{name}"
    return name if name in files or _LIKE_A_PATH.fullmatch(name) else ""


def _by_file(hunks: list[Hunk], files: dict[str, File]) -> dict[str, list[Hunk]]:
    """A block that names no file belongs to that of the block before it, or else to the one file that it matches."""
    by_file, name = defaultdict(list), ""
    for number, hunk in enumerate(hunks, 1):
        name = _file_named(hunk.heading, files) or name
        sought = "\n".join(hunk.search)
        matching = [name] if name else [file.name for file in files.values() if sought and sought in file.text]
        if len(matching) != 1:
            raise Unusable(f"block {number} does not name its file; {_HOW}")
        by_file[matching[0]].append(hunk._replace(number=number))
    return by_file


def _edited(old: File | None, name: str, hunks: list[Hunk], longest: int) -> str:
    if not old and hunks[0].search:
        raise Unusable(f"the project has no file {name[:200]}; to add one, leave the SEARCH text empty")
    file = old or File(name, "")
    try:
        return diffs.apply(file.text, hunks, language_of(file), longest)
    except Unusable as error:
        raise Unusable(f"in {name}, {error}") from None


def _whole_files(answer: str, files: dict[str, File]) -> tuple[str, dict[str, str]]:
    prose, found = split_blocks(answer, PROSE)
    texts = {_file_named(block.heading, files): block.text.strip("\n") + "\n" for block in found}
    if not texts or "" in texts or len(texts) < len(found) or not found[-1].closed:
        raise Unusable(f"the reply does not say which file each piece of code is; {_HOW}")
    return prose.strip(), texts


def _checked(old: File, text: str, longest: int) -> File:
    """Returns the file with its new text, held to the rules for a program of one file."""
    language = language_of(old)
    project.check_file(old._replace(text=text))
    if len(text) > max(longest, len(old.text)):
        raise Unusable(f"{old.name} has {len(text):,} characters, and the limit for a file is {longest:,}")
    try:
        text = blocks.enforce(old.text, text, language)
    except Unusable as error:
        raise Unusable(f"in {old.name}, {error}") from None
    if (problem := language.syntax_error(text)) and not language.syntax_error(old.text):
        raise Unusable(f"{old.name} does not parse: {problem}")
    return old._replace(text=text)
