"""How each provider answers, by its documentation and by public reports, and what a run of one child makes of that.

The mock gives a case's replies in turn. Each reply has the tokens that the provider would bill for it.
"""

import json
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from tests.helpers import rewrite
from tests.mock_model import Raw, refusal, stream

GOOD = rewrite("x = 2")
SCORED = "scored"


class Billed(NamedTuple):
    reply: Raw
    prompt: int = 0
    cached: int = 0
    output: int = 0


class Case(NamedTuple):
    name: str
    replies: list[Raw | Billed]
    outcome: str = SCORED
    """`scored`, `fails: WORDS` for one failed child, or `stops: WORDS` for a run that stops."""
    settings: Mapping = MappingProxyType({})
    last_request: Mapping = MappingProxyType({})
    """Fields that the last request has, where None means that it lacks one."""


def raw(status, body, **options):
    return Raw(status, json.dumps(body), **options)


def counts(prompt=100, completion=20, **more):
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion} | more


def whole(content=GOOD, finish="stop", usage=None, **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    return raw(200, {"object": "chat.completion", "choices": [choice], "usage": usage or counts()})


def chunk(content=None, finish=None, **more):
    return {"choices": [{"index": 0, "delta": {"content": content}, "finish_reason": finish}], **more}


def streamed(usage, *first):
    return stream(*first, chunk(GOOD[:12]), chunk(GOOD[12:]), chunk(finish="stop"), {"choices": [], "usage": usage})


def response(status="completed", text=GOOD, **more):
    usage = {"input_tokens": 100, "output_tokens": 900, "total_tokens": 1000}
    usage |= {"input_tokens_details": {"cached_tokens": 64}, "output_tokens_details": {"reasoning_tokens": 880}}
    message = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}]
    output = [{"type": "reasoning", "summary": []}, *(message if text else [])]
    return {"object": "response", "status": status, "error": None, "output": output, "usage": usage, **more}


def gemini_error(code, status, message, **more):
    return raw(code, [{"error": {"code": code, "message": message, "status": status, **more}}], retry_after="")


def anthropic_error(status, kind, message):
    return raw(status, {"error": {"code": kind, "message": message, "type": kind, "param": None}})


OK = Billed(whole(), 100, 0, 20)
DETAILS = {"prompt_tokens_details": {"cached_tokens": 1024}, "completion_tokens_details": {"reasoning_tokens": 500}}
RESPONSE_EVENTS = (
    {"type": "response.created", "response": {"status": "in_progress", "output": [], "usage": None}},
    {"type": "response.output_text.delta", "delta": GOOD},
    {"type": "response.completed", "response": response()},
)
CAPPED = {"max_tokens": 32_000}

CASES = [
    Case(
        "OpenAI streams, with cached and thinking tokens",
        [Billed(streamed(counts(1500, 520, **DETAILS)), 1500, 1024, 520)],
        last_request={"stream": True, "stream_options": {"include_usage": True}, "max_tokens": None},
    ),
    Case("a server ignores the request to stream", [OK]),
    Case(
        "OpenAI streams only for a verified organisation",
        [refusal(400, "Your organization must be verified to stream this model.", "unsupported_value"), OK],
        last_request={"stream": None},
    ),
    Case(
        "thinking fills the cap",
        [Billed(whole("", "length", counts(100, 4096)), 100, 0, 4096)],
        "fails: raise model.max_tokens",
        {"max_tokens": 4096},
    ),
    Case(
        "OpenAI has a lower cap",
        [refusal(400, "max_tokens is too large: 32000. This model supports at most 16384 completion tokens."), OK],
        settings=CAPPED,
        last_request={"max_tokens": 16384},
    ),
    Case(
        "OpenAI flags a harmless prompt",
        [refusal(400, "Invalid prompt: it potentially violates our usage policy.", "invalid_prompt")],
        "fails: usage policy",
    ),
    Case("OpenAI's model declines", [Billed(whole(None, refusal="I cannot help."), 100, 0, 20)], "fails: cannot help"),
    Case(
        "OpenAI finds one request over the limit for a minute",
        [refusal(429, "Request too large for m on tokens per min (TPM): Limit 30000, Requested 31538.")],
        "stops: cannot hold the prompt: Request too large",
    ),
    Case(
        "OpenAI serves a model only by the Responses API",
        [
            refusal(404, "This model is only supported in v1/responses and not in v1/chat/completions."),
            Billed(stream(*RESPONSE_EVENTS, done=False), 100, 64, 900),
        ],
        settings={"extra": {"reasoning_effort": "low"}},
        last_request={"path": "/v1/responses", "reasoning": {"effort": "low"}, "store": False, "messages": None},
    ),
    Case("the Responses API, whole", [Billed(raw(200, response()), 100, 64, 900)], settings={"api": "responses"}),
    Case(
        "the Responses API, out of tokens",
        [
            Billed(
                raw(200, response("incomplete", "", incomplete_details={"reason": "max_output_tokens"})), 100, 64, 900
            )
        ],
        "fails: reached its cap",
        {"api": "responses"},
    ),
    Case("OpenAI is unpaid", [refusal(429, "Check your plan.", "insufficient_quota")], "stops: Check your plan"),
    Case(
        "Gemini counts thinking only in the total",
        [Billed(whole(usage=counts(20, 424, total_tokens=1016)), 20, 0, 996)],
    ),
    Case(
        "Gemini refuses the key",
        [gemini_error(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.")],
        "stops: key.*API key not valid",
    ),
    Case(
        "Gemini finds the prompt too long",
        [gemini_error(400, "INVALID_ARGUMENT", "The input token count (9) exceeds the maximum number allowed (8).")],
        "stops: cannot hold the prompt: The input token count",
    ),
    Case(
        "Gemini names its wait in the body",
        [gemini_error(429, "RESOURCE_EXHAUSTED", "Quota exceeded.", details=[{"retryDelay": "0.02s"}]), OK],
    ),
    Case("a limit with no Retry-After", [*[refusal(429, "Rate limit reached.", retry_after="")] * 6, OK]),
    Case("LM Studio's error is a text", [raw(400, {"error": "No models loaded."})], "stops: No models loaded"),
    Case(
        "LM Studio finds the prompt too long",
        [raw(400, {"error": "The model is loaded with context length of only 4096 tokens, which is not enough."})],
        "stops: cannot hold the prompt",
    ),
    Case(
        "OpenRouter moderates a prompt",
        [
            raw(
                403,
                {"error": {"code": 403, "message": "Your input was flagged", "metadata": {"reasons": ["violence"]}}},
            )
        ],
        "fails: flagged.*violence",
    ),
    Case(
        "OpenRouter's provider fails in the middle of a reply",
        [Billed(whole("A cha", "error", counts(100, 3)), 100, 0, 3), OK],
    ),
    Case(
        "OpenRouter puts the cause in its metadata",
        [raw(400, {"error": {"message": "Provider returned error", "metadata": {"raw": "no such region"}}})],
        "stops: no such region",
    ),
    Case("OpenRouter is unpaid", [refusal(402, "Insufficient credits", 402)], "stops: Insufficient credits"),
    Case(
        "OpenRouter keeps a stream alive with comments",
        [Billed(Raw(200, f": OPENROUTER PROCESSING\n\n{streamed(counts()).body}", "text/event-stream"), 100, 0, 20)],
    ),
    Case(
        "Mistral's content is a list",
        [
            Billed(
                whole(
                    [
                        {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
                        {"type": "text", "text": GOOD},
                    ]
                ),
                *OK[1:],
            )
        ],
    ),
    Case(
        "Mistral takes no stream_options",
        [raw(422, {"message": {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]}}), OK],
        last_request={"stream": True, "stream_options": None},
    ),
    Case(
        "DeepSeek names its cache's hits, and shows its thinking",
        [Billed(whole(usage=counts(prompt_cache_hit_tokens=64), reasoning_content="```\nx = 9\n```"), 100, 64, 20)],
    ),
    Case(
        "vLLM finds the prompt too long",
        [raw(400, {"object": "error", "message": "The prompt is longer than the maximum model length of 2048."})],
        "stops: cannot hold the prompt",
    ),
    Case(
        "vLLM has less room than the cap",
        [
            refusal(400, "This model's maximum context length is 8192 tokens. You requested 32000 in the completion."),
            OK,
        ],
        settings=CAPPED,
        last_request={"max_tokens": None},
    ),
    Case(
        "Anthropic gives no details of its tokens",
        [Billed(streamed(counts(prompt_tokens_details=None, completion_tokens_details=None)), 100, 0, 20)],
    ),
    Case("Anthropic is overloaded", [anthropic_error(529, "overloaded_error", "Overloaded"), OK]),
    Case(
        "Anthropic is unpaid",
        [anthropic_error(400, "invalid_request_error", "Your credit balance is too low to access the API.")],
        "stops: credit balance",
    ),
    Case(
        "Anthropic has a lower cap",
        [anthropic_error(400, "invalid_request_error", "max_tokens: 32000 > 8192, which is the maximum allowed"), OK],
        settings=CAPPED,
        last_request={"max_tokens": 8192},
    ),
    Case(
        "Anthropic finds the prompt too long",
        [anthropic_error(400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum")],
        "stops: cannot hold the prompt",
    ),
    Case(
        "Azure begins a stream with its filter's verdict",
        [Billed(streamed(counts(), {"choices": [], "prompt_filter_results": [{"prompt_index": 0}]}), 100, 0, 20)],
        settings={"provider": "azure", "key_variable": "DUMMY_SECRET"},
        last_request={"api-key": "dummy-secret-value", "authorization": None},
    ),
    Case(
        "Azure filters a prompt", [refusal(400, "The response was filtered", "content_filter")], "fails: was filtered"
    ),
    Case("Azure filters a reply", [Billed(whole(None, "content_filter"), 100, 0, 20)], "fails: content_filter"),
    Case(
        "Azure lacks the deployment",
        [refusal(404, "The API deployment for this resource does not exist.", "DeploymentNotFound")],
        "stops: unknown to its server.*deployment",
    ),
    Case("Azure names its wait in words", [refusal(429, "Please retry after 0 seconds.", "429", retry_after=""), OK]),
    Case(
        "a server sends a byte now and then",
        [Billed(stream(done=False)._replace(drips=True), 100, 0, 0), OK],
        settings={"timeout": 1.5},
    ),
    Case("a stream breaks off while the model thinks", [Billed(stream(chunk(), done=False), 100, 0, 0), OK]),
    Case(
        "a stream breaks off",
        [Billed(stream(chunk("A cha"), done=False), 100, 0, 2), OK],
    ),
]
