"""A run's settings: what there is, and how layers of them combine. Unknown keys are errors."""

import copy
import difflib
from collections.abc import Iterable, Mapping
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin
from urllib.parse import urlsplit

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from evolve.errors import UserError
from evolve.state import LARGEST_MB
from evolve.system.files import LARGEST_FILE

FORMAT = 2
"""The version of a run's folder: its settings file and its database."""
MUTATION = "mutation"
"""The name of the default proposer. Among `model.names`, it lets mutation share a run with models."""
TUNE = "tune"
"""The name of the proposer that optimises marked constants."""
FREE_PROPOSERS = (MUTATION, TUNE)
"""The names that call no model. Both proposers change the constants that have a `tune` mark."""

_GROUPS = ("search", "prompt", "model", "agent", "learning", "task")


class Section(BaseModel):
    """A frozen group of settings. A list may be typed as `a,b,c`.

    A stored run that lacks a setting gets its default. So a default never changes, and that of a new setting keeps the
    earlier behaviour. A task gives new runs other values through `Task.defaults`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _split_lists(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[info.field_name or ""].annotation
        kinds = get_args(kind) if get_origin(kind) is UnionType else [kind]
        if isinstance(value, str) and tuple in map(get_origin, kinds):
            return [item.strip() for item in value.split(",") if item.strip()]
        return value


S = TypeVar("S", bound=Section)


Operator = Literal["add", "constant", "weight", "vary", "recombine", "cross", "drop"]
Edit = Literal["diff", "rewrite", "crossover"]


class SearchSettings(Section):
    name: str = "topk"
    controller: tuple[str, ...] = ()
    inspirations: int = Field(3, ge=0, le=20)
    bandit: bool = True
    operators: tuple[Operator, ...] = Field(get_args(Operator), min_length=1)
    steps: float | None = Field(None, ge=1, le=100)
    """The mean number of mutation steps in a child. If it is not set, that is about one and a half."""
    tune_trials: int = Field(40, ge=1)
    """The most trial evaluations that the `tune` proposer runs for one child."""
    best_of_n: int = Field(5, ge=1)
    beam_width: int = Field(5, ge=1, le=100)
    beam_selection_strategy: Literal["best", "stochastic", "round_robin", "diversity_weighted"] = "diversity_weighted"
    beam_diversity_weight: float = Field(0.3, ge=0, le=1)
    beam_temperature: float = Field(0.3, gt=0)
    beam_depth_penalty: float = Field(0, ge=0)
    islands: int = Field(4, ge=1, le=1000)
    island_size: int = Field(40, ge=1)
    migration_interval: int = Field(40, ge=1)
    reseed_interval: int = Field(150, ge=1)
    features: tuple[str, ...] = ("size", "diversity")
    feature_bins: int = Field(6, ge=1)
    patience: int = Field(25, ge=1)
    rotation_patience: int = Field(5, ge=1)
    stall: int = Field(10, ge=2)
    """After so many children with no notable gain, `adaptive` asks for new approaches, and then opens an island."""
    objectives: tuple[str, ...] = ()
    """Metrics, or `score`, whose Pareto front is kept and bred from. A leading `-` means that less is better."""
    options: dict[str, Any] = {}
    """Free-form settings, which the user's own classes read."""

    @property
    def selector(self) -> str:
        """The selector in use. With objectives, the Pareto front takes the place of the default."""
        return "pareto" if self.objectives and self.name.lower() == "topk" else self.name


class PromptSettings(Section):
    builder: str = "templates"
    templates: str | None = None
    system: str | None = None
    edits: tuple[Edit, ...] = Field(get_args(Edit), min_length=1)
    imperatives: tuple[str, ...] = Field(
        ("tweak", "explore", "simplify", "optimise", "fix", "refactor", "plan"), min_length=1
    )
    variations: tuple[str, ...] = Field(("programs", "differences", "ideas"), min_length=1)
    reasoning: bool = True
    advice_every: int = Field(25, ge=0)
    repair: bool = True
    max_tokens: int = Field(32_000, ge=100)
    context: tuple[str, ...] = ()
    """Files of the task's folder, or patterns for them, that every prompt shows."""


def _require_a_scheme(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError("it must begin with http:// or https://, as in http://localhost:8000/v1")
    urlsplit(url)  # which refuses a malformed one
    return url


Address = Annotated[str, AfterValidator(_require_a_scheme)]
Api = Literal["auto", "chat", "responses"]
Price = Annotated[tuple[NonNegativeFloat, ...], Field(min_length=2, max_length=3)]


class OneModel(Section):
    """One model's own settings. Any that it leaves out are those of all models."""

    model: str | None = None
    """The name that its server knows, if that is not the name that the run gives it."""
    provider: str | None = None
    base_url: Address | None = None
    key_variable: str | None = Field(None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    temperature: float | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, ge=1)
    extra: dict[str, Any] = {}
    timeout: float | None = Field(None, gt=0)
    api: Api | None = None
    stream: bool | None = None


class ModelSettings(Section):
    names: tuple[str, ...] = ()
    """The proposers: models, `mutation`, `tune`, or classes. If none is named, mutation makes every child."""
    weights: dict[str, PositiveFloat] = {}
    base_url: Address | None = None
    concurrency: int = Field(4, ge=1, le=1000)
    temperature: float | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, ge=1)
    extra: dict[str, Any] = {}
    """More fields for each request, such as `reasoning_effort`."""
    timeout: float = Field(600, gt=0)
    retries: int = Field(6, ge=0)
    api: Api = "auto"
    stream: bool = True
    per_model: dict[str, OneModel] = {}
    prices: dict[str, Price] = {}
    """For each model, the price of a million tokens of prompt, of reply, and optionally of cached prompt."""
    token_budget: int | None = Field(None, ge=1)
    cost_budget: float | None = Field(None, gt=0)

    @field_validator("per_model", mode="before")
    @classmethod
    def _nest_dotted_keys(cls, value: Any) -> Any:
        """Reads `NAME.KEY`, as `--set` gives it. A model's name may hold dots too."""
        if not isinstance(value, Mapping):
            return value
        nested: dict[str, Any] = {}
        for key, item in value.items():
            name, _, setting = str(key).rpartition(".")
            if name and (setting in OneModel.model_fields or not isinstance(item, Mapping | OneModel)):
                nested[name] = {**dict(nested.get(name, {})), setting: item}
            else:
                nested[key] = item
        return nested

    @property
    def paid_names(self) -> list[str]:
        """All names but `mutation` and `tune`. It is kept for programs written against release 1."""
        return [name for name in self.names if name not in FREE_PROPOSERS]


class AgentSettings(Section):
    """What holds for each session of a coding agent, in which it makes one child."""

    model: str | None = None
    """The model that the broker sends its requests to. If none is named, a request's own choice stands."""
    minutes: float = Field(10, gt=0, le=1e5)
    tokens: int = Field(1_000_000, ge=1)
    trials: int = Field(5, ge=0)
    memory_mb: int = Field(4096, ge=64)
    readable: tuple[str, ...] = ()
    """Files and folders that it needs, besides those of the programs that its command names."""
    folder: str = "."
    """The folder from which the relative paths in its command start."""


class LearningSettings(Section):
    seconds: float = Field(0, ge=0, le=1e6)
    """The time for the `learn` of each child that defines one. With 0, there is no learning step."""
    state_mb: float = Field(8, gt=0, le=LARGEST_MB)
    """The cap on a program's state, uncompressed."""
    others: int = Field(6, ge=0, le=64)
    """How many states of other recent children a learning step may be given, so that parallel work adds up."""


class Settings(Section):
    format: Literal[1, 2] = 2
    iterations: int | None = Field(None, ge=0)
    minutes: float | None = Field(None, gt=0)
    target_score: float | None = None
    stop_without_gain: int | None = Field(None, ge=1)
    """The search ends after so many children in a row that neither beat the best nor join the Pareto front."""
    seed: int = Field(0, ge=0, lt=1 << 32)
    workers: int | None = Field(None, ge=1, le=1024)
    sandbox: str = "auto"
    starts: tuple[str, ...] = ()
    longest_program: int = Field(60_000, ge=1, le=LARGEST_FILE)
    """The most characters that a model's program may have, or a file of a project may grow to."""
    import_path: tuple[str, ...] = ()
    """Folders that hold the modules of the user's own classes."""
    search: SearchSettings = SearchSettings()
    prompt: PromptSettings = PromptSettings()
    model: ModelSettings = ModelSettings()
    agent: AgentSettings = AgentSettings()
    learning: LearningSettings = LearningSettings()
    task: dict[str, Any] = {}
    """`name`, and the task's own settings."""

    @property
    def task_name(self) -> str:
        return str(self.task["name"])

    @property
    def task_settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.task.items() if key != "name"}


def load_settings(*layers: Mapping[str, Any]) -> Settings:
    """Merges layers of settings, of which later ones win, and checks the result.

    A layer has dotted keys, such as `task.games`, or groups, or both.
    """
    values: dict[str, Any] = {}
    for key, value in (item for layer in layers for item in dotted(layer).items()):
        *groups, last = key.split(".", 2)
        target = values
        for group in groups:
            target = target.setdefault(group, {})
            if not isinstance(target, dict):
                raise UserError(f"{key} cannot be set, because {group} is not a group of settings")
        target[last] = copy.deepcopy(value)
    return validate(Settings, values)


def dotted(layer: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the layer with each group replaced by keys of the form `group.key`."""
    flat: dict[str, Any] = {}
    for key, value in layer.items():
        if key in _GROUPS and isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": item for inner, item in value.items()}
        else:
            flat[str(key)] = value
    return flat


def validate(section: type[S], values: Mapping[str, Any], prefix: str = "") -> S:
    try:
        return section.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
    key = prefix + ".".join(map(str, first["loc"]))
    if key.endswith(".key_variable"):  # its value may be the key itself, which is never shown
        raise UserError(f"the setting {key} must be the name of an environment variable, as in MY_KEY, and not a key")
    if first["type"] != "extra_forbidden":
        raise UserError(
            f"the setting {key} cannot be {repr(first['input'])[:60]}: {first['msg'].removeprefix('Value error, ')}"
        )
    group = key.rpartition(".")[0]
    keys = sorted(_keys(section, prefix), key=lambda name: name.rpartition(".")[0] == group)  # its own group wins
    known = {name.rpartition(".")[2]: name for name in keys}
    close = difflib.get_close_matches(str(first["loc"][-1]).lower(), known, n=1, cutoff=0.81)
    hint = f"did you mean {known[close[0]]}?" if close else "a task's own settings go under `task`, as in task.NAME"
    if group.startswith("model.per_model."):
        hint = f"choose from {', '.join(OneModel.model_fields)}"
    elif group and not close:
        hint = f"choose from {', '.join(name for name in keys if name.startswith(f'{group}.'))}"
    raise UserError(f"there is no setting {key}; {hint}")


def dump_settings(settings: Settings) -> str:
    return yaml.safe_dump(settings.model_dump(mode="json") | {"format": FORMAT}, sort_keys=False, allow_unicode=True)


def _keys(section: type[BaseModel], prefix: str) -> Iterable[str]:
    for name, field in section.model_fields.items():
        yield prefix + name
        if isinstance(field.default, BaseModel):
            yield from _keys(type(field.default), f"{prefix}{name}.")
