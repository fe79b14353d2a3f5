from random import Random

from benchmarks.ale.answers import Solver, WrongAnswer, letter, lines

SIDE, TURNS = 30, 300
DOG, CAT = 4, 5

# A cell is a number, and a set of cells is the bits of one. A border of blocked cells surrounds the room.
_ROW = SIDE + 2
_STEPS = {"U": -_ROW, "D": _ROW, "L": -1, "R": 1}
_CELLS = [row * _ROW + column for row in range(1, SIDE + 1) for column in range(1, SIDE + 1)]


def generate(rng: Random) -> str:
    """The last line is the seed of the pets' moves, which the solver does not see."""
    pets, people = rng.randint(10, 20), rng.randint(5, 10)
    places = [divmod(cell, _ROW) for cell in rng.sample(_CELLS, pets + people)]
    animals = [(*place, rng.randint(1, 5)) for place in places[:pets]]
    return lines([pets], *animals, [people], *places[pets:], [rng.getrandbits(63)])


def play(case: str, solver: Solver) -> int:
    *shown, [seed] = ([int(word) for word in line.split()] for line in case.splitlines())
    room = _Room(shown[1 : shown[0][0] + 1], shown[shown[0][0] + 2 :], Random(seed))
    news = lines(*shown)
    for _ in range(TURNS):
        room.act(" ".join(solver(news, last=False)))
        news = lines([room.move_pet(pet) or "." for pet in range(len(room.pets))])
    solver(news)
    regions = [sum(room.rings(person)) for person in room.people]
    shares = (region.bit_count() / 2 ** sum(region >> pet & 1 for pet in room.pets) for region in regions)
    return round(1e8 * sum(shares) / SIDE**2 / len(regions))


class _Room:
    def __init__(self, pets: list[list[int]], people: list[list[int]], rng: Random) -> None:
        self.pets = [row * _ROW + column for row, column, _ in pets]
        self.people = [row * _ROW + column for row, column in people]
        self._kinds = [kind for *_, kind in pets]
        self._targets: list[int | None] = [None] * len(pets)
        """The index of the person that a dog runs to, or of the cell that a cat walks to."""
        self._open = sum(1 << cell for cell in _CELLS)
        self._rng = rng

    def rings(self, start: int, until: int = 0) -> list[int]:
        """Returns the cells at each distance from `start`, as far as the first that hold `until`."""
        rings, unseen = [ring := 1 << start], self._open ^ 1 << start
        while not ring >> until & 1 and (ring := (ring << 1 | ring >> 1 | ring << _ROW | ring >> _ROW) & unseen):
            unseen ^= ring
            rings.append(ring)
        return rings

    def act(self, actions: str) -> None:
        if len(actions) != len(self.people):
            raise WrongAnswer(f"it printed {actions[:40]!r} where {len(self.people)} actions belong")
        for person, action in zip(self.people, actions, strict=True):
            if letter(action, ".udlrUDLR").islower():
                cell = person + _STEPS[action.upper()]
                row, column = divmod(cell, _ROW)
                if not (1 <= row <= SIDE and 1 <= column <= SIDE):
                    raise WrongAnswer("it blocked a cell outside the room")
                if cell in self.people or any(abs(cell - pet) in (0, 1, _ROW) for pet in self.pets):
                    raise WrongAnswer(f"it blocked ({row}, {column}), which holds somebody or is next to a pet")
                self._open &= ~(1 << cell)
        self.people = [person + _STEPS.get(action, 0) for person, action in zip(self.people, actions, strict=True)]
        if not all(self._open >> person & 1 for person in self.people):
            raise WrongAnswer("it moved a person onto a blocked cell")

    def move_pet(self, pet: int) -> str:
        kind = self._kinds[pet]
        if kind < DOG:
            return "".join(self._step(pet, self._open) for _ in range(kind))
        rings = self._rings_to_the_target(pet)
        if not rings:
            return self._step(pet, self._open) if kind == DOG else ""
        moves = ""
        for allowed in (rings[-2], self._open):
            moves += self._step(pet, allowed)
            if rings[0] >> self.pets[pet] & 1:
                self._targets[pet] = None
        return moves

    def _rings_to_the_target(self, pet: int) -> list[int]:
        """Returns the rings from a pet's target to the pet, after choosing a new target if it needs one."""
        here, target = self.pets[pet], self._targets[pet]
        cells = self.people if self._kinds[pet] == DOG else _CELLS
        if target is not None and cells[target] != here and (rings := self.rings(cells[target], here))[-1] >> here & 1:
            return rings
        others = sum(self.rings(here)[1:])
        choices = [index for index, cell in enumerate(cells) if others >> cell & 1]
        target = self._targets[pet] = self._rng.choice(choices) if choices else None
        return [] if target is None else self.rings(cells[target], here)

    def _step(self, pet: int, allowed: int) -> str:
        direction = self._rng.choice([name for name, step in _STEPS.items() if allowed >> self.pets[pet] + step & 1])
        self.pets[pet] += _STEPS[direction]
        return direction
