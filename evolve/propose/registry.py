"""Finds the proposer that a name in `model.names` stands for."""

from evolve.config.plugins import is_plugin, load_class, resolve
from evolve.config.settings import MUTATION, TUNE, ModelSettings
from evolve.errors import UserError
from evolve.propose.agents.proposer import AgentProposer
from evolve.propose.base import Proposer
from evolve.propose.genetic.proposer import MutationProposer
from evolve.propose.llm.models import LLMInterface, is_agent
from evolve.propose.llm.proposer import ModelProposer
from evolve.propose.stand_in import StandInProposer, is_stand_in
from evolve.propose.tuning.proposer import TuningProposer


def proposer_classes(settings: ModelSettings) -> dict[str, type[Proposer]]:
    """Returns the class for each name. With no name given, the only proposer is mutation."""
    return {name: _proposer_class(name) for name in settings.names or [MUTATION]}


def model_names(settings: ModelSettings) -> list[str]:
    """Returns the names that stand for models and agents, which read prompts and spend tokens."""
    return [name for name, kind in proposer_classes(settings).items() if kind.calls_models]


def open_models(settings: ModelSettings) -> dict[str, LLMInterface]:
    classes = proposer_classes(settings).items()
    return {name: kind.open_model(name, settings) for name, kind in classes if issubclass(kind, ModelProposer)}


def _proposer_class(name: str) -> type[Proposer]:
    if name == MUTATION:
        return MutationProposer
    if name == TUNE:
        return TuningProposer
    if is_stand_in(name):
        return StandInProposer
    if is_agent(name):
        return AgentProposer
    if not is_plugin(name):
        return ModelProposer
    found = resolve(name)
    if not (isinstance(found, type) and issubclass(found, Proposer | LLMInterface)):
        raise UserError(f"{name} must be a subclass of evolve.api.LLMInterface or of evolve.api.Proposer")
    return load_class(name, Proposer, {}) if issubclass(found, Proposer) else ModelProposer  # type: ignore[type-abstract]
