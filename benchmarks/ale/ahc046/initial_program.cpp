#ifndef TIME_LIMIT_MS
#define TIME_LIMIT_MS 2000
#endif
// Simulated annealing over a plan: the targets in their order, with errands in between that each toggle one block.
// A breadth-first search on bitboards joins consecutive stops by the fewest moves and slides.
// New errands are drawn beside the current route, where they cost little more than the toggle itself.
// EVOLVE-BLOCK-START
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <vector>

constexpr double START_HEAT = 0.8;  // tune 0.2..4.0: first temperature, in turns
constexpr double END_HEAT = 0.25;  // tune 0.05..1.0: last temperature, in turns
constexpr double REMOVE_RATE = 0.1;  // tune 0.02..0.25: share of proposals that drop an errand
constexpr double NUDGE_RATE = 0.1;  // tune 0.0..0.25: share that move a block to a nearby cell
constexpr double RETIME_RATE = 0.1;  // tune 0.0..0.25: share that run an errand at another time
constexpr double SWAP_RATE = 0.15;  // tune 0.0..0.8: chance that a new errand replaces an old one
constexpr double STRAY_RATE = 0.15;  // tune 0.0..0.8: chance that a new errand lies a step off the route
constexpr int SLACK = 3;  // tune 1..12: turns by which a plan may lag at a target and still hope to catch up

constexpr int SIDE = 20, TARGETS = 40, MAX_TURNS = 1600;
constexpr int ROWS = 24;  // a multiple of the vector width, so that loops over rows are vectorised
constexpr int ROW_STEP[] = {-1, 1, 0, 0}, COLUMN_STEP[] = {0, 0, -1, 1};
constexpr double DEADLINE_MS = 0.95 * TIME_LIMIT_MS - 25;  // a busy machine is slow to start and end a program

double nowMs() { return 1000.0 * std::clock() / CLOCKS_PER_SEC; }

uint32_t randomBits() {
    static uint64_t state = 46;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 32;
}
int randomBelow(int bound) { return uint64_t(randomBits()) * bound >> 32; }
double randomUnit() { return (randomBits() + 0.5) / 4294967296.0; }

// Rows and columns count from 1, which leaves a blocked border around the rink.
struct Cell {
    int row, column;
    Cell step(int direction) const { return {row + ROW_STEP[direction], column + COLUMN_STEP[direction]}; }
    bool inside() const { return row >= 1 && row <= SIDE && column >= 1 && column <= SIDE; }
    bool operator==(const Cell&) const = default;
};

struct Board {
    std::array<uint32_t, ROWS + 2> rows{};
    bool has(Cell cell) const { return rows[cell.row] >> cell.column & 1; }
    void flip(Cell cell) { rows[cell.row] ^= 1u << cell.column; }
};

struct Stop { Cell cell; bool errand; int turn = 0; };  // turn: when the stop was completed in the accepted plan
struct Action { char kind; int direction; Cell from; int stop; };
using Plan = std::vector<Stop>;

Board reach[MAX_TURNS + 2];  // where the skater can be after each turn

void advance(const Board& __restrict from, const Board& __restrict ice, Board& __restrict to) {
    for (int row = 1; row <= ROWS; row++) {
        uint32_t here = from.rows[row], open = ice.rows[row], left = here, run = open;
#pragma GCC unroll 5
        for (int shift = 1; shift < SIDE; shift *= 2) left |= run & left >> shift, run &= run >> shift;
        uint32_t walked = (here | here << 1 | here >> 1 | from.rows[row - 1] | from.rows[row + 1]) & open;
        to.rows[row] = walked | (left & ~(open << 1)) | ((open + here) & ~open) >> 1;
    }
    uint32_t down = 0, up = 0;
#pragma GCC unroll 20
    for (int row = 1; row <= SIDE; row++) {
        int mirror = SIDE + 1 - row;
        down = (down & ice.rows[row]) | from.rows[row];
        up = (up & ice.rows[mirror]) | from.rows[mirror];
        to.rows[row] |= down & ~ice.rows[row + 1];
        to.rows[mirror] |= up & ~ice.rows[mirror - 1];
    }
}

Board iceAfter(const Plan& plan, int last) {
    Board ice;
    for (int row = 1; row <= SIDE; row++) ice.rows[row] = ((1u << SIDE) - 1) << 1;
    for (int i = 1; i <= last; i++)
        if (plan[i].errand) ice.flip(plan[i].cell);
    return ice;
}

bool arrived(const Board& where, const Stop& stop) {
    if (!stop.errand) return where.has(stop.cell);
    auto [row, column] = stop.cell;
    return (where.rows[row - 1] | where.rows[row + 1] | where.rows[row] << 1 | where.rows[row] >> 1) >> column & 1;
}

// Retimes the plan from the last target before stop `changed`; fails if it loses more than `allowance` turns.
bool simulate(Plan& plan, int changed, int allowance) {
    int first = changed - 1;
    while (plan[first].errand) first--;
    int turn = plan[first].turn, limit = std::min(plan.back().turn + allowance, MAX_TURNS);
    Board ice = iceAfter(plan, first);
    reach[turn] = {};
    reach[turn].flip(plan[first].cell);
    for (int i = first + 1, due = i; i < int(plan.size()); i++) {
        while (due < i || plan[due].errand) due++;
        Stop& stop = plan[i];
        int latest = std::min(plan[due].turn + allowance + SLACK, limit);
        for (; turn <= latest && !arrived(reach[turn], stop); turn++) advance(reach[turn], ice, reach[turn + 1]);
        if (turn > latest) return false;
        Board standing;
        if (!stop.errand) standing.flip(stop.cell);
        else {
            for (int direction = 0; direction < 4; direction++)
                if (reach[turn].has(stop.cell.step(direction))) standing.flip(stop.cell.step(direction));
            ice.flip(stop.cell);
            turn++;
        }
        reach[turn] = standing;
        stop.turn = turn;
    }
    return true;
}

// An action that leads to `cell` from somewhere in `before`; ties are broken at random to vary the route.
Action actionInto(Cell cell, const Board& before, const Board& ice, int stop) {
    for (int direction = randomBelow(4);; direction = (direction + 1) % 4) {
        Cell from = cell.step(direction ^ 1);
        if (before.has(from)) return {'M', direction, from, stop};
        if (ice.has(cell.step(direction))) continue;
        for (; ice.has(from); from = from.step(direction ^ 1))
            if (before.has(from)) return {'S', direction, from, stop};
    }
}

std::vector<Action> traceRoute(Plan& plan) {
    simulate(plan, 1, MAX_TURNS);
    std::vector<Action> route(plan.back().turn);
    Board ice = iceAfter(plan, plan.size() - 1);
    Cell cell = plan.back().cell;
    for (int i = plan.size() - 1; i > 0; i--) {
        int turn = plan[i].turn;
        if (plan[i].errand) {
            int direction = 0;
            while (cell.step(direction) != plan[i].cell) direction++;
            route[--turn] = {'A', direction, cell, i};
            ice.flip(plan[i].cell);
        }
        for (; turn > plan[i - 1].turn; turn--) {
            route[turn - 1] = actionInto(cell, reach[turn - 1], ice, i);
            cell = route[turn - 1].from;
        }
    }
    return route;
}

// The index of a random errand, or 0 if none turns up.
int randomErrand(const Plan& plan) {
    for (int attempt = 0; attempt < 20; attempt++)
        if (int i = randomBelow(plan.size()); plan[i].errand) return i;
    return 0;
}

// Edits the plan and returns the first index that changed, or 0 if the proposal is void.
int mutate(Plan& plan, const std::vector<Action>& route) {
    double choice = randomUnit();
    int old = randomErrand(plan);
    if ((choice -= REMOVE_RATE) < 0) {
        if (old) plan.erase(plan.begin() + old);
        return old;
    }
    if ((choice -= NUDGE_RATE) < 0) {
        Cell& block = plan[old].cell;
        for (int steps = 1 + randomBelow(2); steps > 0; steps--) block = block.step(randomBelow(4));
        return block.inside() ? old : 0;
    }
    bool retime = choice < RETIME_RATE;
    const Action* anchor;
    Cell block;
    for (int attempt = 0; attempt < (retime ? 500 : 1); attempt++) {
        anchor = &route[randomBelow(route.size())];
        block = anchor->from.step(randomBelow(4));
        if (randomUnit() < STRAY_RATE) block = block.step(randomBelow(4));
        if (block == plan[old].cell && anchor->stop != old) break;
    }
    if (!block.inside()) return 0;
    int index = anchor->stop;
    plan.insert(plan.begin() + index, {block, true});
    if (!old || !(retime || randomUnit() < SWAP_RATE)) return index;
    plan.erase(plan.begin() + old + (old >= index));
    return std::min(old, index);
}

std::vector<Action> anneal(Plan plan) {
    std::vector<Action> route = traceRoute(plan), best = route;
    Plan candidate;
    for (double ms; (ms = nowMs()) < DEADLINE_MS;) {
        double heat = START_HEAT * std::pow(END_HEAT / START_HEAT, ms / DEADLINE_MS);
        for (int i = 0; i < 32; i++) {
            candidate = plan;
            int changed = mutate(candidate, route);
            if (!changed || !simulate(candidate, changed, int(-heat * std::log(randomUnit())))) continue;
            plan.swap(candidate);
            route = traceRoute(plan);
            if (route.size() < best.size()) best = route;
        }
    }
    return best;
}

int main() {
    Plan plan;
    std::scanf("%*d %*d");
    for (int row, column; plan.size() < TARGETS && std::scanf("%d %d", &row, &column) == 2;)
        plan.push_back({{row + 1, column + 1}, false});
    for (const Action& action : anneal(plan)) std::printf("%c %c\n", action.kind, "UDLR"[action.direction]);
}
// EVOLVE-BLOCK-END
