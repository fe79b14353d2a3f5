"""The plain data that moves through the loop."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from evolve import project

Status = Literal["ok", "invalid", "error", "timeout"]


class Rival(NamedTuple):
    """A program that is the best, or once was."""

    id: int
    source: str
    """Its text, with any state."""
    score: float


@dataclass(frozen=True)
class Learning:
    """A request for a learning step before a program is judged."""

    seconds: float
    state_mb: float
    seed: int
    others: tuple[bytes, ...] = field(default=(), repr=False)
    """The packed states of programs that have learned something that the inherited state lacks."""


@dataclass(frozen=True)
class Job:
    """A request to evaluate one program. It holds all that a worker needs to do so."""

    task: str
    source: str
    """The program's text, which ends with its state if it has one."""
    settings: dict[str, Any]
    seed: int
    holdout: bool = False
    """Whether to measure on the held-out cases, which selection never sees."""
    to_beat: float | None = None
    """The score that would make it the best. Once that is out of reach, a task may stop early and estimate."""
    rivals: tuple[Rival, ...] = ()
    """For a task that asks for them: the first best program, then the latest ones, ending with the present best."""
    learning: Learning | None = None
    """The worker runs this step, so a task's `evaluate` never sees it."""
    wants_feedback: bool = True
    """If false, no model will read the result's `feedback`, and a task may spare itself the costly parts."""
    cheap: bool = False
    """Whether the program is a mutant, which cost nothing to make. A task may then judge it in a quicker way."""
    best_metrics: dict[str, Any] = field(default_factory=dict)
    """The metrics of the last of the rivals."""
    trial: bool = False
    """Whether a proposer only wants to know the score. The program cannot become the best, so it needs no proof."""


@dataclass(frozen=True)
class Result:
    """The outcome of an evaluation. Only the status `ok` has a score, and that score is finite."""

    status: Status
    score: float | None = None
    metrics: dict[str, Any] = field(default_factory=dict)
    message: str = ""
    """The result in one line, or the cause of the failure, for people to read."""
    feedback: str = ""
    """What the next prompt is told about the program."""
    attachments: dict[str, Any] = field(default_factory=dict)
    """JSON that only the task understands."""
    judge: str = ""
    """The digest of the `Judge` that gave it, which the run fills in. It is empty if no evaluation was needed."""
    state: bytes | None = field(default=None, repr=False)
    """The packed state that a learning step made, on its way from the worker to the database."""
    usage: tuple["Usage", ...] = ()
    """The evaluator's requests to a model, likewise on their way."""

    def __post_init__(self) -> None:
        if (self.status == "ok") != (self.score is not None and math.isfinite(self.score)):
            raise ValueError(f"a result with the status {self.status} cannot have the score {self.score}")

    @classmethod
    def failure(cls, status: Status, message: str) -> "Result":
        return cls(status, message=message)


@dataclass(frozen=True)
class Judge:
    """All that decides a program's score, apart from the program. Results of different judges never compare."""

    task: str
    """The task's name, or `folder` for a task's folder, which may be moved."""
    seed: int
    settings: dict[str, Any]
    files: dict[str, str]
    """The SHA-256 of each of the evaluator's files, by name."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()[:16]


class _Source:
    """The field `Program.source`. It keeps a project as its files, so that programs share the equal ones."""

    def __get__(self, program: "Program | None", owner: type) -> str:
        if program is None:
            raise AttributeError  # which tells `dataclass` that the field has no default
        kept: str | tuple[str, ...] = vars(program)["source"]
        return kept if isinstance(kept, str) else project.from_chunks(kept)

    def __set__(self, program: "Program", source: str) -> None:
        vars(program)["source"] = project.chunks_of(source) if project.is_project(source) else source


@dataclass(frozen=True)
class Program:
    """A candidate and where it came from."""

    source: str = _Source()  # type: ignore[assignment]
    origin: str  # type: ignore[misc]
    """`start`, `user`, or the kind of proposer that made it, such as `mutation` or `model`."""
    reasoning: str = ""
    """What the model said, or what the mutation changed."""
    parent_id: int | None = None
    inspiration_ids: tuple[int, ...] = ()
    draws: dict[str, str] = field(default_factory=dict)
    """The random choices behind it, such as the operator or the model."""
    id: int = 0
    """The number that the program gets when it is stored."""
    result: Result | None = None
    """None until it has been evaluated."""
    fingerprint: str = ""
    """The same for all sources that mean the same, so that duplicates are found."""
    attempt: int = 0
    """The number of the plan that led to it, which seeded that plan's random choices. A start has 0."""
    results_seen: int = 0
    """How many results the run had when that plan was made."""
    state: str = ""
    """The digest of its state, if it has one. `Run.text_of` gives the source together with the state."""
    learned_from: tuple[int, ...] = ()
    """The programs besides its parent whose states its learning step was given."""

    @property
    def scored(self) -> bool:
        return self.result is not None and self.result.status == "ok"

    @property
    def is_by_a_model(self) -> bool:
        """Whether a language model wrote it, in a reply or as a coding agent."""
        return self.origin in ("model", "agent")

    @property
    def score(self) -> float:
        if self.result is None or self.result.score is None:
            raise ValueError(f"program {self.id} has no score")
        return self.result.score

    @property
    def rank(self) -> tuple[float, int]:
        """A key that sorts the best first. Of equal scores the shorter program wins, so that dead code is shed."""
        return -self.score, len(self.source)


@dataclass(frozen=True)
class Completion:
    """A model's reply."""

    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut_off: bool = False
    """The model was stopped by its limit on tokens."""
    cached_tokens: int = 0
    """The part of `prompt_tokens` that the server had cached."""
    thinking_tokens: int = 0
    """The part of `completion_tokens` that was thinking."""
    cost: float | None = None
    """What the server says that it charged."""
    refusal: str = ""
    """Why there is no answer, if asking again would give none either. The child then fails, with no repair."""

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


class Usage(NamedTuple):
    """One billed request."""

    model: str
    completion: Completion


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str

    @property
    def text(self) -> str:
        """Both parts joined, for a model that takes a single text."""
        return f"{self.system}\n\n{self.user}\n"


class Exchange(NamedTuple):
    """One request to a model, and its reply."""

    model: str
    prompt: Prompt
    completion: Completion
    purpose: str = "child"
    """`child`, `repair`, `advice`, `controller`, or an agent's `session`.

    Those for an `evaluation`, for an `agent`, or `lost` have tokens but no texts.
    """
    cost: float | None = None


class Advice(NamedTuple):
    """A text that a model wrote for later prompts, when models had made `after` children."""

    text: str
    after: int
    id: int = 0


class Hint(NamedTuple):
    """A text that the user gave to later prompts, when the latest program was `after`. An empty one ends all before."""

    id: int
    text: str
    after: int


class Counts(NamedTuple):
    """A run's numbers of children, and what it has spent. Starting programs are not counted."""

    proposed: int
    evaluated: int
    failed: int
    tokens: int
    cost: float | None
    """The cost of the tokens that had a price, or None if none had."""


class Expense(NamedTuple):
    """An exchange without its texts."""

    program_id: int | None
    model: str
    purpose: str
    prompt_tokens: int
    completion_tokens: int
    cost: float | None
    cached_tokens: int = 0
    thinking_tokens: int = 0


class Note(NamedTuple):
    """JSON that a controller stored, when the run had made `attempts` plans and had `results_seen` results."""

    content: Any
    attempts: int
    results_seen: int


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
