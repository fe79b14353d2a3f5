"""What the model is told."""

import re
from importlib.resources import files
from typing import Any

import jinja2

from evolve.records import Prompt
from evolve.selection import Sample
from evolve.task import Task

_SYSTEM = "You are an expert programmer, improving a program step by step. A judge runs and scores each version."


def fenced(code: str, language: str = "python") -> str:
    """A code block that the code cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"


class ContextBuilder:
    """Fills a Jinja template with `brief`, `task`, `parent` and `inspirations`."""

    def __init__(self, task: Task[Any]) -> None:
        environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True)
        environment.filters["fenced"] = fenced
        self.task = task
        self.template = environment.from_string(
            task.template or (files("evolve") / "templates/rewrite.jinja").read_text()
        )

    def build(self, sample: Sample) -> Prompt:
        return Prompt(_SYSTEM, self.template.render(brief=self.task.brief(), task=self.task, **sample._asdict()))
