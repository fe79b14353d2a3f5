"""Workers on a Ray cluster. Ray is imported only when one is named."""

from importlib.util import find_spec

from evolve.errors import UserError

if not find_spec("ray"):
    raise UserError("--ray needs Ray; run `pip install '.[ray]'` in the checkout")
