"""What a game gives the arena. It is also loaded inside the sandbox, so it imports little."""
