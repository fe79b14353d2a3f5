"""What the model is told."""

import difflib
import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from evolve import project
from evolve.config.plugins import load_class
from evolve.config.settings import FREE_PROPOSERS, Settings
from evolve.errors import UserError
from evolve.intervals import score_interval
from evolve.propose.llm.edits.replies import fenced
from evolve.propose.llm.project_view import ProjectView, view_of
from evolve.propose.plan import Plan
from evolve.records import Program, Prompt
from evolve.source.blocks import has_blocks
from evolve.source.languages import language_of
from evolve.system.files import read_text
from evolve.tasks.base import Task
from evolve.tasks.learning import learns
from evolve.tokens import CHARACTERS_PER_TOKEN

TEMPLATES = Path(__file__).parent / "templates"


class ContextBuilder:
    """Fills Jinja templates. A file in `prompt.templates` replaces ours, or the task's, of the same name."""

    def __init__(self, task: Task[Any], settings: Settings) -> None:
        self.task, self.settings = task, settings
        folders = [Path(folder) for folder in (TEMPLATES, task.templates, settings.prompt.templates) if folder]
        sources = {path.name: read_text(path) for folder in folders for path in folder.glob("*.jinja")}
        if settings.prompt.templates and not any(folders[-1].glob("*.jinja")):
            raise UserError(f"prompt.templates must be a folder of .jinja files, and {folders[-1]} has none")
        self._environment = SandboxedEnvironment(
            loader=jinja2.DictLoader(sources), undefined=jinja2.StrictUndefined, trim_blocks=True, auto_reload=False
        )
        self._environment.filters |= {
            "fenced": lambda code, language=task.language.name: fenced(code, language),
            "fenced_file": _fenced_file,
            "is_project": project.is_project,
            "score": _score,
            "compared_with": _comparison,
            "gist": _gist,
            "changes_from": _changes,
            "has_blocks": has_blocks,
            "learns": learns,
        }
        self._environment.globals |= {
            "task": task,
            "brief": task.brief(),
            "settings": settings.prompt,
            "learning": settings.learning,
            "longest": settings.longest_program,
            "tuned": any(name in FREE_PROPOSERS for name in settings.model.names),
        }
        self._context = _read_context(task, settings)
        for kind in ("imperatives", "variations"):
            offered = re.findall(r"{%-? *macro (\w+)", sources[f"{kind}.jinja"])
            if unknown := [name for name in getattr(settings.prompt, kind) if name not in offered]:
                raise UserError(f"prompt.{kind} names {unknown[0]}; {kind}.jinja has {', '.join(offered)}")

    def build(self, plan: Plan) -> Prompt:
        values = vars(plan) | {"context": self._context, "view": self._view(plan)}
        return Prompt(self.render("system.jinja"), self.render("prompt.jinja", **values))

    def for_an_agent(self, plan: Plan, program: str) -> Prompt:
        """Returns a coding agent's instructions. `program` is the file or folder in which it finds the parent."""
        values = vars(plan) | {"context": self._context, "program": program, "limits": self.settings.agent}
        return Prompt(self.render("system.jinja"), self.render("agent.jinja", **values))

    def repair(self, prompt: Prompt, reply: str, reason: str) -> Prompt:
        """Asks for a corrected reply. This prompt begins as the first one did, which a server may have cached."""
        return replace(prompt, user=self.render("repair.jinja", prompt=prompt.user, reply=reply, reason=reason))

    def render(self, template: str, **values: Any) -> str:
        try:
            return self._environment.get_template(template).render(values).strip()
        except (jinja2.TemplateError, TypeError) as error:
            raise UserError(f"the template {template} failed: {error}") from None

    def _view(self, plan: Plan) -> ProjectView | None:
        if not (plan.parent and plan.parent.result and project.is_project(source := plan.parent.source)):
            return None
        room = self.settings.prompt.max_tokens * CHARACTERS_PER_TOKEN - sum(len(file.text) for file in self._context)
        clues = "\n".join([self.task.brief(), plan.note, *plan.hints, plan.parent.result.feedback])
        recent = project.changed_files(plan.lineage[0].source, source) if plan.lineage else []
        return view_of(source, int(room * plan.room_for_files), clues, recent, plan.attempt)


def _read_context(task: Task[Any], settings: Settings) -> list[project.File]:
    """Returns the files that `prompt.context` names. They may fill half of a prompt."""
    files, room = {}, settings.prompt.max_tokens * CHARACTERS_PER_TOKEN // 2
    for pattern in settings.prompt.context:
        if not (found := task.public_files(pattern)):
            raise UserError(f"prompt.context names {pattern}, and the task's folder has no such file that is public")
        for name, path in found.items():
            files[name] = project.File(name, read_text(path))
            if sum(len(file.text) for file in files.values()) > room:
                raise UserError("the files of prompt.context fill over half a prompt; raise prompt.max_tokens")
    return list(files.values())


def context_builder(task: Task[Any], settings: Settings) -> ContextBuilder:
    """Makes the builder that `prompt.builder` names."""
    return load_class(settings.prompt.builder, ContextBuilder, {"templates": ContextBuilder})(task, settings)


@lru_cache(maxsize=project.MOST_FILES)
def _fenced_file(file: project.File) -> str:
    return fenced(file.text, language_of(file).name)


def _interval(program: Program) -> tuple[float, float] | None:
    return score_interval(program.result.metrics) if program.result else None


def _score(program: Program) -> str:
    if interval := _interval(program):
        return f"{program.score:.6g} (95% interval {interval[0]:.6g} to {interval[1]:.6g})"
    return f"{program.score:.6g}"


def _comparison(child: Program, parent: Program) -> str:
    """Says how a child compares with its parent. Without an interval, it claims no more than the two scores show."""
    interval = _interval(child)
    if interval is None:
        if child.score == parent.score:
            return "the same score as its parent"
        direction = "lower" if child.score < parent.score else "higher"
        if _score(child) == _score(parent):
            return f"{direction} than its parent by only {abs(child.score - parent.score):.2g}"
        return f"a {direction} score than its parent"
    low, high = interval
    if high < parent.score:
        return "measurably worse than its parent"
    if low > parent.score:
        return "measurably better than its parent"
    return "not measurably different from its parent"


def _gist(text: str, length: int = 400) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[:length]}…"


def _changes(program: Program, parent: Program) -> str:
    before, after = parent.source, program.source
    if not (project.is_project(before) and project.is_project(after)):
        return _differences(before, after)
    old, new, nothing = project.files_of(before), project.files_of(after), project.File("", "")
    names = project.changed_files(before, after)
    return "\n".join(
        f"{name}\n{_differences(old.get(name, nothing).text, new.get(name, nothing).text)}" for name in names
    )


@lru_cache(maxsize=256)
def _differences(before: str, after: str) -> str:
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), n=1, lineterm="")
    return "\n".join("..." if line.startswith("@@") else line for line in list(lines)[3:])
