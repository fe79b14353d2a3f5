"""`arena train PLAYER`: calls a program's own `learn` again and again, in the sandbox, starting from nothing."""

from pathlib import Path

import numpy as np

from arena.games.othello.game import learning_profile
from arena.games.othello.training import Report, claim, save_arrays
from arena.play.sandboxed import version_of
from arena.rules.contestants import Entrant
from evolve import state
from evolve.api import Learning, Result, UserError, learn, learns, write_atomically
from evolve.sandbox import Sandbox

_SHORTEST_STEP, _LONGEST_STEP = 20, 300
"""Between these seconds, each step is as long as all those before it. An interruption loses only the present one."""
_NOTHING_LEARNED = state.encode({"practised": 0.0})
"""With no state at all, `master` would take its shipped weights."""


def train(entrant: Entrant, folder: Path, seconds: float, seed: int, report: Report) -> Path:
    source, _ = state.detach(entrant.source)
    if entrant.kind != "program" or not learns(source):
        raise UserError(f"{entrant.name} cannot learn: it must be a program that defines learn(state, seconds)")
    claim(folder, {"seed": seed})
    checkpoint = folder / "checkpoint.npz"
    done, packed = 0.0, _NOTHING_LEARNED
    if checkpoint.exists():
        with np.load(checkpoint) as saved:
            if saved["version"] != version_of(source):
                raise UserError(f"{folder} was begun with another program than {entrant.name}; give another --out")
            done, packed = float(saved["seconds"]), saved["state"].tobytes()
    profile = learning_profile(entrant.scaffolding, entrant.memory_mb)
    with Sandbox("auto") as sandbox:
        while done < seconds:
            report("seconds of learning", round(done), round(seconds))
            step = min(max(done, _SHORTEST_STEP), _LONGEST_STEP)
            if seconds - done < 1.5 * step:  # a tiny last step would leave a learner no time to settle
                step = seconds - done
            step_seed = int(np.random.SeedSequence([seed, round(done)]).generate_state(1)[0])
            learned = learn(state.attach(source, packed), Learning(step, state.LARGEST_MB, step_seed), profile, sandbox)
            if isinstance(learned, Result):
                raise UserError(f"{entrant.name}: {learned.message}")
            done, packed = done + step, learned
            progress = {"version": np.array(version_of(source)), "seconds": np.array(done)}
            save_arrays(checkpoint, False, state=np.frombuffer(packed, np.uint8), **progress)
    save_arrays(folder / "state.npz", True, **state.decode(packed))
    write_atomically(folder / "program.py", state.attach(source, packed))
    return folder / "program.py"
