"""Makes Ctrl-C and SIGTERM stop a process in good order, wherever they find it."""

import os
import signal
import sys
import threading

_RETRY_SECONDS = 0.02


def interrupt_on_signals() -> None:
    """Makes SIGINT raise `KeyboardInterrupt`, and makes SIGTERM do whatever SIGINT does."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    sys.unraisablehook = _repeat_interrupt


def _repeat_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception in a finaliser or in a callback from C, and numba makes many of both.

    The signal is sent again a moment later, since in this hook it would be dropped too.
    """
    if isinstance(unraisable.exc_value, KeyboardInterrupt):
        timer = threading.Timer(_RETRY_SECONDS, os.kill, (os.getpid(), signal.SIGINT))
        timer.daemon = True
        timer.start()
    else:
        sys.__unraisablehook__(unraisable)
