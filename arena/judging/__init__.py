"""Gives an evolved program its score: the cascade, the league, the ladder for studies, and feedback for prompts."""
