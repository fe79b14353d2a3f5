#ifndef TIME_LIMIT_MS
#define TIME_LIMIT_MS 2000
#endif
// Beam search over crane moves, in which a yard is judged by playing it to the end with a greedy policy.
// The policy sorts one stack at a time: it scatters the stack that buries the next box over the other stacks,
// then gathers loose boxes back onto it, largest first.
// EVOLVE-BLOCK-START
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <vector>

constexpr int RUN_GAP = 4;  // tune 1..20: boxes this close in number travel together
constexpr int KEEP_HEIGHT = 3;  // tune 1..8: a sorted remainder this tall is not scattered
constexpr double SETTLE_BONUS = 40.0;  // tune 0.0..150.0: reward for extending a sorted stack
constexpr double SETTLE_WEIGHT = 1.0;  // tune 0.1..4.0: penalty per number skipped on a sorted stack
constexpr double COVER_WEIGHT = 6.0;  // tune 0.5..30.0: penalty per number skipped on a larger loose box
constexpr double BURY_PENALTY = 20.0;  // tune 0.0..100.0: penalty for landing on a smaller box
constexpr double BURY_WEIGHT = 0.5;  // tune 0.05..3.0: penalty per number by which that box is smaller
constexpr int BRANCHES = 4;  // tune 2..9: destinations tried for each load
constexpr int MAX_LOAD = 4;  // tune 1..10: largest load tried besides the policy's own

constexpr int BOXES = 200, STACKS = 10, FLOOR = BOXES + 1;
constexpr double DEADLINE_MS = 0.95 * TIME_LIMIT_MS - 25;  // a busy machine is slow to start and end a program

double nowMs() { return 1000.0 * std::clock() / CLOCKS_PER_SEC; }

struct Move { int box, from, to; };

struct Yard {
    uint8_t below[FLOOR + 1] = {}, top[STACKS] = {};
    uint8_t inversions[STACKS] = {};  // boxes that rest directly on a smaller one
    int next = 1, cost = 0, moves = 0, focus = 0;
    bool scattering = false;

    bool done() const { return next > BOXES; }
    bool sorted(int stack) const { return inversions[stack] == 0; }

    int height(int stack) const {
        int count = 0;
        for (int box = top[stack]; box != FLOOR; box = below[box]) count++;
        return count;
    }

    int stackOf(int wanted) const {
        for (int stack = 0;; stack++)
            for (int box = top[stack]; box != FLOOR; box = below[box])
                if (box == wanted) return stack;
    }

    void carryOut() {
        for (; !done(); next++) {
            uint8_t* slot = std::find(top, top + STACKS, next);
            if (slot == top + STACKS) return;
            *slot = below[next];
        }
    }

    void play(Move move) {
        int load = 1, carried = 0;
        for (int box = top[move.from]; box != move.box; box = below[box]) load++, carried += box > below[box];
        inversions[move.from] -= carried + (move.box > below[move.box]);
        inversions[move.to] += carried + (move.box > top[move.to]);
        int newTop = top[move.from];
        top[move.from] = below[move.box];
        below[move.box] = top[move.to];
        top[move.to] = newTop;
        cost += load + 1;
        moves++;
        scattering = move.to != focus;
        if (scattering) focus = move.from;
        carryOut();
    }
};

double landingPenalty(const Yard& yard, int box, int stack) {
    int gap = yard.top[stack] - box;
    if (gap < 0) return BURY_PENALTY - BURY_WEIGHT * gap;
    return yard.sorted(stack) ? SETTLE_WEIGHT * gap - SETTLE_BONUS : COVER_WEIGHT * gap;
}

Move scatterMove(const Yard& yard, int from) {
    int box = yard.top[from];
    while (yard.below[box] != FLOOR && yard.below[box] != yard.next && yard.below[box] <= box + RUN_GAP)
        box = yard.below[box];
    Move best{box, from, -1};
    double lowest = 1e9;
    for (int to = 0; to < STACKS; to++) {
        double penalty = landingPenalty(yard, box, to);
        if (to != from && penalty < lowest) lowest = penalty, best.to = to;
    }
    return best;
}

// The largest loose run that keeps the focus sorted; its box is 0 if there is none.
Move gatherMove(const Yard& yard) {
    Move best{0, 0, yard.focus};
    int ceiling = yard.top[yard.focus];
    for (int from = 0; from < STACKS; from++) {
        int box = yard.top[from];
        if (!yard.sorted(from) && box < ceiling && box > best.box) best.box = box, best.from = from;
    }
    while (yard.below[best.box] > best.box && yard.below[best.box] < ceiling) best.box = yard.below[best.box];
    return best;
}

Move policyMove(const Yard& yard) {
    int focus = yard.focus;
    if (yard.scattering) {
        bool tooShort = yard.top[focus] != FLOOR && yard.sorted(focus) && yard.height(focus) < KEEP_HEIGHT;
        if (!yard.sorted(focus) || tooShort) return scatterMove(yard, focus);
    }
    Move gather = gatherMove(yard);
    return gather.box ? gather : scatterMove(yard, yard.stackOf(yard.next));
}

Yard playOut(Yard yard) {
    while (!yard.done()) yard.play(policyMove(yard));
    return yard;
}

void addLandings(const Yard& yard, int box, int from, std::vector<Move>& moves) {
    int order[STACKS];
    for (int stack = 0; stack < STACKS; stack++) order[stack] = stack;
    std::swap(order[from], order[STACKS - 1]);
    std::sort(order, order + STACKS - 1,
              [&](int a, int b) { return landingPenalty(yard, box, a) < landingPenalty(yard, box, b); });
    for (int i = 0; i < BRANCHES; i++) moves.push_back({box, from, order[i]});
}

std::vector<Move> candidateMoves(const Yard& yard) {
    Move usual = policyMove(yard);
    std::vector<Move> moves{usual};
    if (usual.from == yard.focus && yard.scattering) {
        int box = yard.top[usual.from];
        for (int load = 1; load <= MAX_LOAD && box != FLOOR; load++, box = yard.below[box])
            addLandings(yard, box, usual.from, moves);
    } else {
        for (int from = 0; from < STACKS; from++) {
            if (yard.sorted(from)) continue;
            if (usual.to != yard.focus) moves.push_back(scatterMove(yard, from));
            else if (from != yard.focus) moves.push_back({yard.top[from], from, yard.focus});
        }
    }
    return moves;
}

struct Step { Move move; int previous; };
struct Node { Yard yard; Step step; int finalCost, finalMoves; };

// Returns the opening moves of the best playout seen; the policy supplies the rest.
std::vector<Move> search(const Yard& start) {
    std::vector<Step> history;
    Yard greedy = playOut(start);
    Node best{start, {{}, -1}, greedy.cost, greedy.moves};
    std::vector<Node> beam{best}, children;
    double startMs = nowMs(), work = 0;
    while (!beam.empty() && nowMs() < DEADLINE_MS) {
        children.clear();
        for (const Node& node : beam) {
            if (node.yard.done() || nowMs() > DEADLINE_MS) continue;
            history.push_back(node.step);
            work += node.finalMoves - node.yard.moves;
            for (Move move : candidateMoves(node.yard)) {
                Yard yard = node.yard;
                yard.play(move);
                Yard end = playOut(yard);
                children.push_back({yard, {move, int(history.size()) - 1}, end.cost, end.moves});
            }
        }
        if (children.empty()) break;
        std::sort(children.begin(), children.end(), [](auto& a, auto& b) { return a.finalCost < b.finalCost; });
        if (children[0].finalCost < best.finalCost) best = children[0];
        double levelsLeft = std::max(children[0].finalMoves - children[0].yard.moves, 20);
        double msLeft = DEADLINE_MS - nowMs(), workLeft = work * msLeft / (nowMs() - startMs + 0.01);
        // Playouts shorten level by level; the cap by msLeft keeps the sorting from overrunning the deadline.
        size_t width = std::max(1.0, std::min(2 * workLeft / (levelsLeft * levelsLeft), msLeft));
        beam.clear();
        for (const Node& child : children) {
            auto twin = [&](const Node& kept) {
                return kept.finalCost == child.finalCost && std::ranges::equal(kept.yard.top, child.yard.top);
            };
            if (beam.size() < width && std::ranges::none_of(beam, twin)) beam.push_back(child);
        }
    }
    std::vector<Move> opening;
    for (Step step = best.step; step.previous >= 0; step = history[step.previous]) opening.push_back(step.move);
    std::reverse(opening.begin(), opening.end());
    return opening;
}

Yard readYard() {
    Yard yard;
    std::scanf("%*d %*d");
    for (int stack = 0; stack < STACKS; stack++) {
        yard.top[stack] = FLOOR;
        for (int i = 0, box; i < BOXES / STACKS && std::scanf("%d", &box) == 1; i++) {
            yard.inversions[stack] += box > yard.top[stack];
            yard.below[box] = yard.top[stack];
            yard.top[stack] = box;
        }
    }
    yard.carryOut();
    return yard;
}

int main() {
    Yard yard = readYard();
    std::vector<Move> opening = search(yard);
    for (int removed = 1;;) {
        for (; removed < yard.next; removed++) std::printf("%d 0\n", removed);
        if (yard.done()) break;
        Move move = yard.moves < int(opening.size()) ? opening[yard.moves] : policyMove(yard);
        std::printf("%d %d\n", move.box, move.to + 1);
        yard.play(move);
    }
}
// EVOLVE-BLOCK-END
