"""Workers on a Ray cluster. Ray is imported only when one is named."""

import shlex
import sys
from importlib.util import find_spec

from evolve.errors import UserError

if not find_spec("ray"):
    raise UserError(f"--ray needs Ray; run `{shlex.quote(sys.executable)} -m pip install 'ray[client]'`")
