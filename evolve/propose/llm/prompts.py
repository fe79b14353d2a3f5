"""What the model is told."""

import difflib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from evolve.config.plugins import load_class
from evolve.config.settings import FREE_PROPOSERS, Settings
from evolve.errors import UserError
from evolve.intervals import score_interval
from evolve.propose.llm.edits.replies import fenced
from evolve.propose.plan import Plan
from evolve.records import Program, Prompt
from evolve.source.blocks import has_blocks
from evolve.system.files import read_text
from evolve.tasks.base import Task
from evolve.tasks.learning import learns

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
        for kind in ("imperatives", "variations"):
            offered = re.findall(r"{%-? *macro (\w+)", sources[f"{kind}.jinja"])
            if unknown := [name for name in getattr(settings.prompt, kind) if name not in offered]:
                raise UserError(f"prompt.{kind} names {unknown[0]}; {kind}.jinja has {', '.join(offered)}")

    def build(self, plan: Plan) -> Prompt:
        return Prompt(self.render("system.jinja"), self.render("prompt.jinja", **vars(plan)))

    def repair(self, prompt: Prompt, reply: str, reason: str) -> Prompt:
        """Asks for a corrected reply. This prompt begins as the first one did, which a server may have cached."""
        return replace(prompt, user=self.render("repair.jinja", prompt=prompt.user, reply=reply, reason=reason))

    def render(self, template: str, **values: Any) -> str:
        try:
            return self._environment.get_template(template).render(values).strip()
        except (jinja2.TemplateError, TypeError) as error:
            raise UserError(f"the template {template} failed: {error}") from None


def context_builder(task: Task[Any], settings: Settings) -> ContextBuilder:
    """Makes the builder that `prompt.builder` names."""
    return load_class(settings.prompt.builder, ContextBuilder, {"templates": ContextBuilder})(task, settings)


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
        return f"a {'lower' if child.score < parent.score else 'higher'} score than its parent"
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
    lines = difflib.unified_diff(parent.source.splitlines(), program.source.splitlines(), n=1, lineterm="")
    return "\n".join("..." if line.startswith("@@") else line for line in list(lines)[3:])
