"""As `sitecustomize`, makes a run's workers log their seconds of compiling and thinking to the file `PROBE_LOG`.

It adds a line for each load and each game, and nothing to a move.
"""

import os
import sys


def install(log):
    from arena.play import series
    from arena.play.sandboxed import SandboxedProgram

    load, play_game = SandboxedProgram.load, series.play_game

    def logged_load(program, *arguments):
        loaded = program._process or program.load_failure
        load(program, *arguments)
        if not loaded and program._process:
            os.write(log, b"compiling %f\n" % program.load_seconds)

    def logged_game(game, black, white, opening, **conditions):
        outcome = play_game(game, black, white, opening, **conditions)
        sandboxed = sum(isinstance(side, SandboxedProgram) for side in (black, white))
        relayed = (len(outcome.position.moves) - len(opening)) * sandboxed / 2
        os.write(log, b"clocks %f\nrelayed %f\n" % (sum(outcome.micros) / 1e6, relayed))
        return outcome

    SandboxedProgram.load, series.play_game = logged_load, logged_game


if "evolve.execution.worker" in sys.orig_argv:
    install(os.open(os.environ["PROBE_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT))
