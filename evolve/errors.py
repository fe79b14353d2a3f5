"""The ways in which a command, or a reply, can fail. A bad candidate is none of them: it is a `Result`."""


class UserError(ValueError):
    """Wrong usage or input. The message names the cause and the remedy."""


class Fault(RuntimeError):
    """Something that we rely on broke: a worker, an engine, a model server. No candidate is charged for it."""


class Lost(Fault):
    """A worker, a node or a container went away in the middle of a job, which is worth doing again."""


class Unusable(ValueError):
    """A model's reply that gives no new program. The message says why, in words fit for the next prompt."""
