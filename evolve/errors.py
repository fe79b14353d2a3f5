"""The ways in which a command, or a reply, can fail. A bad candidate is none of them: it gets a `Result`."""


class UserError(ValueError):
    """Wrong usage or input. The message names the cause and the remedy."""


class Fault(RuntimeError):
    """Something that we rely on broke: a worker, an engine, a model server. No candidate is charged for it."""


class Lost(Fault):
    """A worker, a node or a container went away in the middle of a job. The job is worth doing again."""


class Unusable(ValueError):
    """A model's reply gives no new program. The message says why, in words that the next prompt can quote."""


class BudgetSpent(Exception):
    """A request or a trial evaluation was not started, because a budget of the run is used up."""

    def __init__(self, budget: str) -> None:
        super().__init__(f"the run's {budget} is spent")
        self.budget = budget
