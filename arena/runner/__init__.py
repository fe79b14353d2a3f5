"""The code that runs inside the sandbox, beside an `ai()` program. It must not import the opponents."""
