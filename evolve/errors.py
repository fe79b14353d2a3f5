"""The two ways a command can fail. A bad candidate is neither: it is a `Result`."""


class UserError(ValueError):
    """Wrong usage or input. The message names the cause and the remedy."""


class Fault(RuntimeError):
    """Something that we rely on broke: a worker, an engine, a model server. No candidate is charged for it."""
