"""The proposer that asks a language model: prompts, requests, and the edits in the replies."""
