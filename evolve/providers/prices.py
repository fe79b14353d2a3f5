"""What a model's tokens cost, in US dollars: by the user's prices, by the server's word, or by `genai-prices`."""

import re

from evolve.config.settings import ModelSettings
from evolve.providers.endpoints import PROVIDERS, Endpoint, split_address
from evolve.records import Completion

_LIBRARY_NAMES = {"gemini": "google", "xai": "x-ai"}
_CLOSED_MODELS = {"openai": r"gpt-\d|o\d", "anthropic": "claude-", "google": "gemini-"}
"""Only their makers run these, so any other server that offers one passes the maker's price on."""


def users_cost(name: str, completion: Completion, settings: ModelSettings) -> float | None:
    """Returns the cost by `model.prices`, where a model is named with its address or without."""
    price = settings.prices.get(name) or ("@http" in name and settings.prices.get(split_address(name)[0]))
    if not price:
        return None
    of_prompt, of_reply, of_cached = (*price, price[0])[:3]
    fresh = completion.prompt_tokens - completion.cached_tokens
    return (of_prompt * fresh + of_cached * completion.cached_tokens + of_reply * completion.completion_tokens) / 1e6


def listed_cost(endpoint: Endpoint, completion: Completion) -> float | None:
    """Returns the cost at the provider's published price, or None if that is not known."""
    if endpoint.provider and not PROVIDERS[endpoint.provider].key_variables:
        return 0.0
    provider, model = _LIBRARY_NAMES.get(endpoint.provider, endpoint.provider), endpoint.model
    if not provider:
        model = model.rpartition("/")[2]
        provider = next((maker for maker, names in _CLOSED_MODELS.items() if re.match(names, model)), "")
    if not provider:
        return None
    import genai_prices  # it reads only the prices that it ships with, and takes a quarter of a second to load them

    usage = genai_prices.Usage(
        input_tokens=completion.prompt_tokens,
        cache_read_tokens=completion.cached_tokens,
        output_tokens=completion.completion_tokens,
    )
    try:
        return float(genai_prices.calc_price(usage, model, provider_id=provider).total_price)
    except LookupError:
        return None
