"""A model behind a server that speaks OpenAI's chat protocol, or its Responses API."""

from dataclasses import replace

from evolve.config.settings import ModelSettings
from evolve.propose.llm.models.base import LLMInterface, PromptTooLong
from evolve.providers.client import Answer, Client
from evolve.providers.dialects import Dialect
from evolve.providers.endpoints import endpoint_of
from evolve.providers.refusals import Kind, Refusal
from evolve.providers.retries import model_fault
from evolve.records import Completion, Prompt
from evolve.tokens import estimate_tokens

_USUAL_CONTEXTS = [1 << bits for bits in range(11, 18)]
_NEAR_A_CONTEXT = 8
_MOST_CHARACTERS_PER_TOKEN = 4.4


class ChatModel(LLMInterface):
    def __init__(self, name: str, settings: ModelSettings) -> None:
        super().__init__(name, settings)
        self.endpoint = endpoint_of(name, settings)
        self._client = Client(self.endpoint)
        self.dialect = Dialect.of(self.endpoint)

    async def complete(self, prompt: Prompt) -> Completion:
        try:
            _, completion = await self.answer(prompt)
        except Refusal as refusal:
            if refusal.kind is Kind.MODERATED:
                return Completion("", refusal=str(refusal))
            if refusal.kind is Kind.TOO_LONG:
                raise PromptTooLong(model_fault(self.name, "cannot hold the prompt", str(refusal))) from None
            raise self.fault(refusal) from None
        if not self.endpoint.is_hosted:
            self._refuse_if_truncated(prompt, completion)
        return completion

    async def answer(self, prompt: Prompt) -> Answer:
        """Asks, in ever another dialect for as long as the server objects to something that can be changed."""
        dialect = self.dialect
        while True:
            request = dialect.request(self.endpoint, prompt)
            try:
                return await self._client.send(dialect.path, request, estimate_tokens(prompt.text), self.listener)
            except Refusal as refusal:
                if refusal.kind is Kind.TOO_LONG and dialect.cap and f"{dialect.cap}" in str(refusal):
                    dialect = replace(dialect, cap=None)  # the context has less room left than the cap allows
                elif change := dialect.after(refusal, may_change_api=self.endpoint.settings.api == "auto"):
                    if dialect == self.dialect:  # and not already changed by another request
                        self.dialect = change[0]
                        self.listener.note(f"The model {self.name} {change[1]}.")
                    dialect = change[0]
                else:
                    raise

    def fault(self, refusal: Refusal) -> Exception:
        return self._client.fault(refusal)

    async def close(self) -> None:
        await self._client.close()

    def _refuse_if_truncated(self, prompt: Prompt, completion: Completion) -> None:
        """Ollama cuts a prompt to its context with no error. Its count is then a round number, and too low."""
        read = completion.prompt_tokens
        is_round = any(abs(read - context) <= _NEAR_A_CONTEXT for context in _USUAL_CONTEXTS)
        if is_round and len(prompt.text) > _MOST_CHARACTERS_PER_TOKEN * read:
            self.listener.lost(completion)
            error = PromptTooLong(
                f"the server of {self.name} read only {read:,} tokens of a longer prompt;"
                " for Ollama, start the server with a larger OLLAMA_CONTEXT_LENGTH"
            )
            self.listener.note(f"warning: {error}. Prompts are shortened to fit.")
            error.room = read
            raise error
