"""What the tasks of all games share: the cascade or the challenge, the closing round robin, and pictures."""
