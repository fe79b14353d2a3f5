"""`agent:COMMAND`: a coding agent works on a copy of the parent in the sandbox, and what it leaves is the child."""

import asyncio
import random
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from evolve import project, state
from evolve.config.settings import Settings
from evolve.errors import BudgetSpent, Fault, Unusable
from evolve.propose.agents import runner
from evolve.propose.agents.command import Command, command_of
from evolve.propose.agents.process import AgentProcess, Report
from evolve.propose.base import Child, Proposer, ProposerContext
from evolve.propose.llm.edits import project_edits, reading
from evolve.propose.llm.models import is_agent
from evolve.propose.llm.models.command import CANNOT_RUN
from evolve.propose.llm.prompts import context_builder
from evolve.propose.llm.requests import clean
from evolve.propose.plan import Plan
from evolve.providers.broker import Account, Broker
from evolve.providers.endpoints import Endpoint, endpoint_of
from evolve.records import Completion, Exchange, Prompt
from evolve.sandbox import Caps, Died, Profile, Sandbox, explain_refusal

_POLL_SECONDS = 0.1
_SECONDS_TO_FINISH = 5
"""How long an agent may go on after it was refused a request. Some would try again for ever."""
_LONGEST_SUMMARY = 2000
_PLAIN_OUTPUT = {"NO_COLOR": "1", "TERM": "dumb", "PYTHONUNBUFFERED": "1"}


@dataclass
class _Session:
    """One agent's work on one child."""

    plan: Plan
    prompt: Prompt
    account: Account
    requests_stored: int = 0
    trial_ids: list[int] = field(default_factory=list)
    status: int | None = None
    ending: str = "the run was stopped"


class AgentProposer(Proposer):
    """Serves all the agents of a run. They run on the run's own machine, and their trials on its workers."""

    origin = "agent"
    needs_parent = False
    calls_models = True

    def __init__(self, context: ProposerContext) -> None:
        super().__init__(context)
        self._builder = context_builder(self.task, self.settings)
        self._sandbox = _sandbox_for(self.settings)
        names = filter(is_agent, self.settings.model.names)
        self._commands = {name: command_of(name, self.settings.agent) for name in names}

    @classmethod
    def check(cls, name: str, settings: Settings) -> None:
        command_of(name, settings.agent)
        _sandbox_for(settings).check()
        if settings.agent.model:
            _endpoint(settings).headers()  # refuses a key that is not set

    def preview(self, plan: Plan) -> Prompt:
        plan = plan.with_history(self.history, self.settings)
        return self._builder.for_an_agent(plan, self._program_name(plan))

    async def propose(self, plan: Plan, rng: random.Random) -> Child:
        budget, command = self.context.budget, self._commands[plan.draws["model"]]
        tokens = min(self.settings.agent.tokens, budget.tokens_left)
        account = Account(tokens, may_spend=lambda: not budget.spent_on_models)
        session = _Session(plan.with_history(self.history, self.settings), self.preview(plan), account)
        try:
            with self._broker.serving(account) as addresses:
                work = await self._see_through(session, command, addresses)
        finally:
            self._store_requests(session)
        if session.status in CANNOT_RUN and not account.spent:
            raise Fault(f"the agent cannot be run: {_last_words(work)}")
        return self._child(session, work)

    def close(self) -> None:
        self._sandbox.close()
        if "_broker" in vars(self):
            self._broker.close()

    @cached_property
    def _broker(self) -> Broker:
        return Broker(_endpoint(self.settings))

    async def _see_through(self, session: _Session, command: Command, addresses: dict[str, str]) -> Report:
        """Runs the agent, and returns what it leaves. If the run stops first, the changes so far are stored."""
        plan = session.plan
        start = {
            "command": command.line,
            "env": {"PATH": command.search_path, **_PLAIN_OUTPUT, **addresses},
            "task": session.prompt.text,
            "program": self._program_name(plan),
            "source": plan.parent.source if plan.parent else "",
        }
        with AgentProcess(self._sandbox.spawn(self._profile(command))) as process:
            try:
                await process.ask(start)
                await self._watch(session, process)
                return await process.ask(["work"])
            except Died as death:
                return Report(problem=f"the agent was killed: {death}")
            except (asyncio.CancelledError, Fault) as error:
                never_began = isinstance(error, Fault) and not session.account.spent
                with suppress(Died):
                    child = self._child(session, process.ask_and_block(["work"]))
                    if not (child.refusal or never_began):
                        self.context.store(plan, child)
                raise

    async def _watch(self, session: _Session, process: AgentProcess) -> None:
        """Runs the trials that the agent asks for, until it ends or its time is up. Trials are not on its clock."""
        minutes, account = self.settings.agent.minutes, session.account
        deadline = time.monotonic() + 60 * minutes
        while time.monotonic() < deadline:
            report = await process.ask(["state"])
            self._store_requests(session)
            if account.fault:
                raise Fault(f"for the agent, {account.fault}")
            if report.status is not None:
                session.status, session.ending = report.status, f"it exited with status {report.status}"
                break
            began = time.monotonic()
            if report.request:
                await process.ask(["answer", report.request, await self._try_out(session, await process.ask(["work"]))])
                deadline += time.monotonic() - began
            if account.refused:
                deadline = min(deadline, began + _SECONDS_TO_FINISH)
            await asyncio.sleep(_POLL_SECONDS)
        else:
            session.ending = f"it was stopped after agent.minutes, {minutes:g}"
        if account.refused:
            session.ending = "its tokens were spent, see agent.tokens and the run's budgets"

    async def _try_out(self, session: _Session, work: Report) -> str:
        """Returns what the agent's `evaluate` prints."""
        left = self.settings.agent.trials - len(session.trial_ids)
        try:
            if not left:
                raise BudgetSpent("trials")
            trial_id, result = await self._run_trial(self._source_of(work, session.plan), session.plan.parent)
        except Unusable as error:
            return f"Not evaluated, because {error}."
        except BudgetSpent:
            return "No evaluations are left. Leave your best version in place, and finish."
        session.trial_ids.append(trial_id)
        verdict = result.status if result.score is None else f"score {result.score:.9g}"
        return "\n".join(filter(None, [verdict, result.message, result.feedback, f"Evaluations left: {left - 1}"]))

    def _child(self, session: _Session, work: Report) -> Child:
        plan = session.plan
        exchange = Exchange(plan.draws["model"], session.prompt, Completion(clean(work.transcript)), "session")
        summary = clean(work.summary).strip()[:_LONGEST_SUMMARY]
        child = Child("", summary, draws=plan.draws, exchange=exchange, trial_ids=tuple(session.trial_ids))
        try:
            source = self._source_of(work, plan)
        except Unusable as error:
            return replace(child, refusal=str(error))
        if source == (plan.parent.source if plan.parent else ""):
            return replace(child, refusal=f"the agent changed nothing, and {session.ending}: {_last_words(work)}")
        return replace(child, source=source)

    def _source_of(self, work: Report, plan: Plan) -> str:
        """Returns the agent's program, or raises `Unusable` if it breaks a rule that a model's reply has to keep."""
        if work.problem:
            raise Unusable(work.problem[:1000])
        parent, source = plan.parent.source if plan.parent else "", clean(work.source)
        if source == parent:
            return source
        if state.has_block(source):
            raise Unusable(state.ONLY_BY_LEARNING)
        if not project.is_project(parent):
            return reading.checked(source, parent, self.task, self.settings.longest_program)
        texts = {name: file.text for name, file in project.files_of(source).items()}
        deleted = dict.fromkeys(project.files_of(parent))
        return project_edits.with_texts(parent, {**deleted, **texts}, self.settings.longest_program)

    def _store_requests(self, session: _Session) -> None:
        for usage in session.account.spent[session.requests_stored :]:
            self.context.budget.charge_and_store([usage], "agent")
            session.requests_stored += 1

    def _program_name(self, plan: Plan) -> str:
        is_project = plan.parent and project.is_project(plan.parent.source)
        return runner.PROGRAM if is_project else f"{runner.PROGRAM}{self.task.language.extension}"

    def _profile(self, command: Command) -> Profile:
        private = [*self.task.private_paths(), self.context.run.path.resolve()]
        return Profile(
            f"{runner.__name__}:serve",
            hidden=(type(self.task).__module__.partition(".")[0],),
            readable=tuple(
                each for each in command.readable if not any(map(Path(each).resolve().is_relative_to, private))
            ),
            private=tuple(map(str, private)),
            subprocesses=True,
            caps=Caps(self.settings.agent.memory_mb, processes=256, disk_mb=1024, output_mb=64),
            broker_port=self._broker.server_port,
        )


def _sandbox_for(settings: Settings) -> Sandbox:
    """Docker's sandbox cannot reach a broker, so an agent has Landlock's even where candidates have Docker's."""
    return Sandbox("none" if settings.sandbox == "none" else "landlock")


def _endpoint(settings: Settings) -> Endpoint:
    return endpoint_of(settings.agent.model or "", settings.model)


def _last_words(work: Report) -> str:
    words = clean(work.transcript).strip()[-500:] or "it printed nothing"
    return f"{words} {explain_refusal(words).replace('task.readable', 'agent.readable')}".strip()
