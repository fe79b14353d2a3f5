import random
from collections import Counter

import pytest

from evolve.config.settings import SearchSettings
from evolve.errors import UserError
from evolve.records import Program, Result
from evolve.search.bandit import Bandit
from evolve.search.selection import SELECTORS


def made(number, score, source=None, parent=None, island=None, **metrics):
    draws = {} if island is None else {"island": str(island)}
    return Program(source or f"x = {number:04}", "model", "", parent, (), draws, number, Result("ok", score, metrics))


def filled(name, programs=(), **settings):
    database = SELECTORS[name](SearchSettings(**settings))
    for program in programs:
        database.add(program)
    return database


def parents(database, count=300):
    rng = random.Random(0)
    return [database.sample(rng).parent.id for _ in range(count)]


def climb(name, scale=lambda score: score, **settings):
    """Simulates a search in which a child scores its parent's height plus noise. Returns the samples and the best."""
    database = filled(name, [made(1, scale(0))], **settings)
    rng = random.Random(1)
    heights = {1: 0}
    samples = []
    for number in range(2, 320):
        parent, inspirations, island = database.sample(rng)
        assert parent not in inspirations and len({p.id for p in inspirations}) == len(inspirations) <= 3
        heights[number] = heights[parent.id] + rng.randint(-3, 2)
        database.add(
            made(number, scale(heights[number]), f"x = {rng.getrandbits(rng.randint(9, 99))}", parent.id, island)
        )
        samples.append((parent.id, [program.id for program in inspirations]))
    return samples, max(heights.values())


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in SELECTORS if name != "independent"),
        *(
            ("beam", {"beam_selection_strategy": how, "beam_depth_penalty": 0.1})
            for how in ("best", "stochastic", "round_robin")
        ),
    ],
)
def test_every_selector_climbs_alike_on_any_scale(name, settings):
    samples, best = climb(name, **settings)
    assert best > 20
    scales = [lambda s: s - 1e6, lambda s: s * 2.0**-1000, lambda s: s * 2.0**1000, lambda s: -(2.0**-s)]
    for scale in scales[:-1] if name == "adaptive" else scales:  # which weighs the sizes of gains, too
        assert climb(name, scale, **settings)[0] == samples


def test_best_of_n_keeps_its_parent():
    database, rng = filled("best_of_n", [made(1, 0)], best_of_n=3), random.Random(0)
    chosen = []
    for number in range(2, 9):
        chosen.append(database.sample(rng).parent.id)
        database.add(made(number, number))
    assert chosen == [1, 1, 1, 4, 4, 4, 7]


TWINS_AND_A_STRANGER = [made(1, 3, "a" * 9 + "bcdefgh1"), made(2, 2, "a" * 9 + "bcdefgh2"), made(3, 1, "stuvwxyz")]


@pytest.mark.parametrize(("weight", "kept"), [(0, {1, 2}), (0.6, {1, 3})])
def test_the_beam_trades_score_for_diversity_and_inspires_from_the_global_top(weight, kept):
    database = filled("beam", TWINS_AND_A_STRANGER, beam_width=2, beam_diversity_weight=weight)
    assert set(parents(database)) == kept
    sample = database.sample(random.Random(0))
    assert {sample.parent.id, *(program.id for program in sample.inspirations)} == {1, 2, 3}


def test_the_beams_strategies_temperature_and_depth_penalty():
    def beam(strategy, programs=TWINS_AND_A_STRANGER, **settings):
        return parents(filled("beam", programs, beam_selection_strategy=strategy, **settings))

    assert set(beam("best")) == set(beam("stochastic", beam_temperature=0.001)) == {1}
    assert beam("round_robin")[:4] == [1, 2, 3, 1]
    assert min(Counter(beam("stochastic", beam_temperature=100)).values()) > 80
    assert beam("diversity_weighted", beam_diversity_weight=0.9).count(3) > 3 * beam("stochastic").count(3)
    line = [made(1, -2), made(2, -1, parent=1)]
    assert (beam("best", line)[0], beam("best", line, beam_depth_penalty=1)[0]) == (2, 1)


def members(database):
    return [[program.id for program in island] for island in database.islands]


def test_islands_evolve_apart_then_migrate_round_a_ring_and_are_reseeded():
    children = [made(1, 0), made(2, 5, island=0), made(3, 3, island=1)]
    database = filled("islands", children, islands=3, migration_interval=4, reseed_interval=5)
    assert members(database) == [[2, 1], [3, 1], [1]]
    database.add(made(4, 1, island=2))
    assert members(database) == [[2, 4, 1], [2, 3, 1], [3, 4, 1]]
    database.add(made(5, -1, island=0))
    assert members(database)[2] == [2]


def test_map_elites_keeps_one_elite_to_a_cell():
    children = [made(1, 0, speed=0), made(2, 5, speed=100), made(3, 1, speed=10), made(4, 4, speed=90), made(5, -9)]
    assert members(filled("map_elites", children, islands=1, features="speed", feature_bins=2)) == [[2, 3, 5]]
    with pytest.raises(UserError, match=r"names sped.*speed"):
        filled("map_elites", children, features="sped")


def test_the_bandit_follows_what_pays_and_starves_nothing():
    bandit, rng, priors = Bandit(), random.Random(0), dict.fromkeys("abc", 1)
    for paying in "ac":
        draws = []
        for _ in range(600):
            choice = bandit.draw("kind", priors, rng)
            draws.append(choice)
            bandit.update({"kind": choice}, rng.random() < (0.3 if choice == paying else 0.02))
        counts = Counter(draws[-300:])
        assert counts[paying] > 150 and len(counts) == 3
    fixed = Bandit(learning=False)
    fixed.update({"kind": "a"}, True)
    assert fixed.weights("kind", priors) == priors
