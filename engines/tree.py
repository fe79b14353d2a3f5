"""Principal variation search with a transposition table, move ordering, ProbCut and reductions.

A depth of all the empty squares searches to the end of the game: exactly, or at a lower confidence, selectively.
numba has no mutual recursion, so the search and the scoring function are called through addresses in the memory.
"""

from numba import cfunc, types

from engines import endgame
from engines import memory as mem
from engines.endgame import final_margin, index_of, move_list, move_on, take_best, weighted_mobility
from engines.memory import DISC, EXACT, INFINITY, NO_MOVE, expect, key_of, recall, remember, rule
from engines.native import SHORTS, WORDS, Pointer, caller, helper, shorts_at, thread_time_ns, words_at
from othello.bitboard import count, legal_moves, lowest, play
from othello.features import CORNERS, X_SQUARES
from othello.simd import kernel

SCORER = types.int64(SHORTS, types.uint64, types.uint64)

_NODE = types.int64(WORDS, types.uint64, types.uint64, types.int64, types.int64, types.int64, types.boolean)
_NODES_BETWEEN_CLOCK_CHECKS = 1500
_ENDGAME = 12
"""With this many empty squares or fewer, ordering moves by their evaluation costs more than it saves."""
_LARGEST_ESTIMATE = 64 * DISC - 1

_call_node, _call_scorer = caller(_NODE), caller(SCORER)


@helper
def _search(memory: Pointer, me: int, opp: int, depth: int, alpha: int, beta: int) -> int:
    value: int = _call_node(memory[mem.SEARCH], (memory, me, opp, depth, alpha, beta, False))
    return value


@helper
def _score(memory: Pointer, me: int, opp: int) -> int:
    memory[mem.NODES] += 1
    value: int = _call_scorer(memory[mem.SCORER], (shorts_at(memory[mem.WEIGHTS]), me, opp))
    return max(-_LARGEST_ESTIMATE, min(value, _LARGEST_ESTIMATE)) if me else -64 * DISC


@helper
def _last_ply(memory: Pointer, me: int, opp: int, legal: int, beta: int) -> int:
    best = -INFINITY
    while legal and best < beta:
        move = lowest(legal & CORNERS or legal & ~X_SQUARES or legal)
        legal ^= move
        theirs, mine = play(me, opp, move)
        best = max(best, -_score(memory, theirs, mine))
    return best


@helper
def _standing(memory: Pointer, me: int, opp: int, depth: int, alpha: int) -> int:
    """Returns 1 or -1 if the position's own score is far enough above or below `alpha` to prune, and otherwise 0."""
    margin = rule(memory, mem.STANDING_MARGIN, depth, count(~(me | opp)))
    if margin == mem.NEVER:
        return 0
    static = _score(memory, me, opp)
    return 1 if static > alpha + margin else -1 if static <= alpha - margin else 0


@helper
def _reduction(memory: Pointer, theirs: int, mine: int, depth: int, alpha: int, place: int, narrow: bool) -> int:
    """Returns how many plies shallower to search a move, by its place in the order and its own score's shortfall."""
    plies = rule(memory, mem.REDUCTION, depth, place) / 256 - (0 if narrow else 0.75)
    if memory[mem.REDUCTION_BEHIND]:
        behind = (alpha + _score(memory, theirs, mine)) / rule(memory, mem.SPREAD, 0, count(~(theirs | mine)))
        plies += max(-1.0, min(memory[mem.REDUCTION_BEHIND] / 16 * behind, 1.25))
    return max(0, min(int(plies), depth - 2))


@helper
def _probcut(memory: Pointer, me: int, opp: int, depth: int, alpha: int) -> int:
    """Returns 1 or -1 if a shallow search puts the deep value far enough above or below `alpha`, and otherwise 0."""
    empties = count(~(me | opp))
    shallow = rule(memory, mem.PROBCUT_DEPTH, depth, empties)
    if shallow == mem.NEVER:
        return 0
    margin = rule(memory, mem.SPREAD, depth, empties) * memory[mem.CONFIDENCE] // 256
    static = _score(memory, me, opp)
    high, low = alpha + margin, alpha - margin
    if static > alpha and high < _LARGEST_ESTIMATE and _search(memory, me, opp, shallow, high, high + 1) > high:
        return 1
    if static <= alpha and low > -_LARGEST_ESTIMATE and _search(memory, me, opp, shallow, low, low + 1) <= low:
        return -1
    return 0


@helper
def _list_moves(memory: Pointer, moves: Pointer, me: int, opp: int, legal: int, depth: int, alpha: int) -> int:
    """Fills `moves` with the legal moves and their priorities, and returns how many there are.

    A priority is the value of a shallow search, less a cost for each reply that the move leaves.
    """
    total = 0
    shallow = rule(memory, mem.ORDERING_DEPTH, depth, count(~(me | opp)))
    reply = rule(memory, mem.REPLY_COST, depth, count(~(me | opp)))
    while legal:
        move = lowest(legal)
        legal ^= move
        theirs, mine = play(me, opp, move)
        priority = -reply * weighted_mobility(theirs, mine)
        if shallow:
            priority -= _search(memory, theirs, mine, shallow, -INFINITY, min(10 * DISC - alpha, INFINITY))
        else:
            priority -= _score(memory, theirs, mine)
        moves[total] = priority << 6 | index_of(move)
        total += 1
    return total


@helper
def _known_refutation(memory: Pointer, me: int, opp: int, legal: int, depth: int, beta: int) -> int:
    """Returns the value of a move that the table already knows to reach `beta`, or less if there is none."""
    while legal:
        move = lowest(legal)
        legal ^= move
        theirs, mine = play(me, opp, move)
        value = -recall(memory, key_of(theirs, mine), depth - 1, memory[mem.CONFIDENCE])[1]
        if value >= beta:
            return value
    return -INFINITY


@helper
def _try_moves(
    memory: Pointer, me: int, opp: int, legal: int, hint: int, depth: int, alpha: int, beta: int, root: bool
) -> tuple[int, int]:
    """Searches the moves, and returns the best value and the square that last raised `alpha`.

    The table's move, `hint`, goes first. It often causes a cut-off, so the others are listed only when needed.
    """
    moves = move_list()
    best, best_square = -INFINITY, NO_MOVE
    tried = total = place = 0
    narrow = beta - alpha == 1
    reducing = memory[mem.REDUCING] and 3 <= depth < count(~(me | opp)) and memory[mem.CONFIDENCE] < EXACT
    while best < beta and (legal or tried < total):
        if hint != NO_MOVE and legal & move_on(hint):
            square = hint
            legal ^= move_on(hint)
        else:
            if legal:
                total = _list_moves(memory, moves, me, opp, legal, depth, alpha)
                legal ^= legal  # a zero that stays unsigned
            square = take_best(moves, tried, total)
            tried += 1
        theirs, mine = play(me, opp, move_on(square))
        place += 1
        value = alpha + 1
        spared = _reduction(memory, theirs, mine, depth, alpha, place, narrow) if reducing and place > 1 else 0
        if spared:
            value = -_search(memory, theirs, mine, depth - 1 - spared, -alpha - 1, -alpha)
        if place > 1 and value > alpha:
            value = -_search(memory, theirs, mine, depth - 1, -alpha - 1, -alpha)
        if place == 1 or alpha < value < beta:
            value = -_search(memory, theirs, mine, depth - 1, -beta, -alpha)
        if memory[mem.STOPPED]:
            break
        best = max(best, value)
        if value > alpha:
            alpha, best_square = value, square
            if root:
                memory[mem.BEST] = square
    return best, best_square


@cfunc(_NODE, cache=True, error_model="numpy")  # type: ignore[untyped-decorator]
def node(memory: Pointer, me: int, opp: int, depth: int, alpha: int, beta: int, root: bool) -> int:
    """Returns the position's value for `me`, failing soft. The value means nothing once STOPPED is set."""
    empties = count(~(me | opp))
    narrow = beta - alpha == 1 and not root
    if depth == 0 and empties:
        return _score(memory, me, opp)
    if memory[mem.NODES] >= memory[mem.NEXT_CLOCK_CHECK]:
        memory[mem.NEXT_CLOCK_CHECK] = memory[mem.NODES] + _NODES_BETWEEN_CLOCK_CHECKS
        memory[mem.STOPPED] = thread_time_ns() >= memory[mem.DEADLINE]
    if memory[mem.STOPPED]:
        return 0
    if narrow and depth == empties:
        if 3 <= empties <= _ENDGAME:
            return DISC * endgame.bound(memory, me, opp, alpha // DISC)
        ceiling = DISC * endgame.margin_ceiling(me, opp, alpha // DISC)
        if ceiling <= alpha:
            return ceiling
    memory[mem.NODES] += 1
    key = key_of(me, opp)
    if depth > 1:
        expect(memory, key)
    legal = legal_moves(me, opp)
    if not legal:
        return -_search(memory, opp, me, depth, -beta, -alpha) if legal_moves(opp, me) else DISC * final_margin(me, opp)
    if narrow and memory[mem.CONFIDENCE] < EXACT:
        verdict = _standing(memory, me, opp, depth, alpha)
        if verdict:
            return beta if verdict > 0 else alpha
    if depth == 1 and empties > 1 and not root:
        return _last_ply(memory, me, opp, legal, beta)

    confidence = EXACT if depth == empties <= _ENDGAME else memory[mem.CONFIDENCE]
    lower, upper, hint = recall(memory, key, depth, confidence)
    if not root and (lower >= beta or upper <= alpha or lower == upper):
        return lower if lower >= beta else upper
    value = _known_refutation(memory, me, opp, legal, depth, beta) if narrow and depth >= 7 else -INFINITY
    if value >= beta:
        return value
    verdict = _probcut(memory, me, opp, depth, alpha) if narrow and confidence < EXACT else 0
    if verdict:
        return beta if verdict > 0 else alpha
    best, square = _try_moves(memory, me, opp, legal, hint, depth, alpha, beta, root)
    if not memory[mem.STOPPED]:
        lower = best if best > alpha else -INFINITY
        upper = best if best < beta else INFINITY
        remember(memory, key, depth, confidence, lower, upper, square)
    return best


@kernel("int64(int64, uint64, uint64, int64, int64, int64)")
def search_root(address: int, me: int, opp: int, depth: int, alpha: int, beta: int) -> int:
    """Returns the root's value, using the memory at `address`. Its BEST is set whenever a move raises `alpha`."""
    memory = words_at(address)
    depth = min(depth, count(~(me | opp)))
    value: int = _call_node(memory[mem.SEARCH], (memory, me, opp, depth, alpha, beta, True))
    return value
