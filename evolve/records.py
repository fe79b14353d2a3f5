"""The plain data that moves through the loop."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Status = Literal["ok", "invalid", "error", "timeout"]


class Rival(NamedTuple):
    """A program that is the best, or once was."""

    id: int
    source: str
    score: float


@dataclass(frozen=True)
class Job:
    """One evaluation, whole: any worker can do it from this alone."""

    task: str
    source: str
    settings: dict[str, Any]
    seed: int
    holdout: bool = False
    """Measure on cases that selection never sees."""
    to_beat: float | None = None
    """The score that would make it the best. Once that is out of reach, a task may stop early and estimate."""
    rivals: tuple[Rival, ...] = ()
    """For a task that asks for them: the first best program, then the latest ones, ending with the present best."""


@dataclass(frozen=True)
class Result:
    """A failure is a state: only `ok` has a score, and that score is finite."""

    status: Status
    score: float | None = None
    metrics: dict[str, Any] = field(default_factory=dict)
    message: str = ""
    """For people: the result in a line, or the cause of the failure."""
    feedback: str = ""
    """For the next prompt."""
    attachments: dict[str, Any] = field(default_factory=dict)
    """JSON that only the task understands."""

    def __post_init__(self) -> None:
        if (self.status == "ok") != (self.score is not None and math.isfinite(self.score)):
            raise ValueError(f"a result with the status {self.status} cannot have the score {self.score}")

    @classmethod
    def failure(cls, status: Status, message: str) -> "Result":
        return cls(status, message=message)


@dataclass(frozen=True)
class Program:
    """A candidate and where it came from."""

    source: str
    origin: Literal["start", "mutation", "model"]
    reasoning: str = ""
    """What the model said, or what the mutation changed."""
    parent_id: int | None = None
    inspiration_ids: tuple[int, ...] = ()
    draws: dict[str, str] = field(default_factory=dict)
    """The random choices behind it, such as the operator or the model."""
    id: int = 0
    """Given when it is stored."""
    result: Result | None = None
    """None until it has been evaluated."""
    fingerprint: str = ""
    """Shared by sources that differ only in comments and layout."""

    @property
    def scored(self) -> bool:
        return self.result is not None and self.result.status == "ok"

    @property
    def score(self) -> float:
        if self.result is None or self.result.score is None:
            raise ValueError(f"program {self.id} has no score")
        return self.result.score

    @property
    def rank(self) -> tuple[float, int]:
        """Sorts the best first. Of equal scores the shorter program wins, so that dead code is shed."""
        return -self.score, len(self.source)


@dataclass(frozen=True)
class Completion:
    """A model's reply."""

    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut_off: bool = False
    """The model was stopped by its limit on tokens."""


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str

    @property
    def text(self) -> str:
        """For a model that takes one text."""
        return f"{self.system}\n\n{self.user}\n"


class Exchange(NamedTuple):
    model: str
    prompt: Prompt
    completion: Completion
    purpose: str = "child"
    """`child`, `repair` or `advice`."""
    cost: float | None = None


class Advice(NamedTuple):
    """Advice for prompts, written once models had made `after` children."""

    text: str
    after: int
    id: int = 0


class Counts(NamedTuple):
    """Of children: starting programs are not counted."""

    proposed: int
    evaluated: int
    failed: int
    tokens: int
    cost: float | None
    """None unless a model had a price."""


class Expense(NamedTuple):
    """An exchange without its texts."""

    program_id: int | None
    model: str
    purpose: str
    prompt_tokens: int
    completion_tokens: int
    cost: float | None


@dataclass(frozen=True)
class Picture:
    """A section of a report. `html` is escaped unless it is `Markup`, which `render` returns."""

    title: str
    html: str
    caption: str = ""
    style: str = ""
    script: str = ""
    """Fixed code. Data reaches it through the HTML."""
    wide: bool = False
    """It takes a whole row."""
