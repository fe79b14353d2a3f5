#ifndef TIME_LIMIT_MS
#define TIME_LIMIT_MS 3000
#endif
// Anneals spanning trees until one uses exactly the given tiles, many times over, and keeps the tree to which the
// tiles have least far to go. Beam searches then slide them there, a row or a column at a time.
// EVOLVE-BLOCK-START
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <string>
#include <vector>

constexpr double TREE_SHARE = 0.25;  // tune 0.05..0.6: of the time, for finding trees
constexpr double TREE_HEAT = 0.35;  // tune 0.15..0.7: in wrong tiles
constexpr double DISTANCE_POWER = 1.4;  // tune 1.0..2.2: a tile costs its distance from home to this power
constexpr double URGENCY = 4.0;  // tune 1.5..12.0: how many times more a tile of the present row or column costs
constexpr double STEPS_PER_CELL = 2.2;  // tune 1.2..4.0: expected moves for each cell that the tiles must still go
constexpr double SPARE_STEPS = 60;  // tune 20..200: expected moves besides

constexpr double DEADLINE_MS = 0.95 * TIME_LIMIT_MS - 30;
constexpr int MOST = 100, SEEN_BITS = TIME_LIMIT_MS < 1000 ? 18 : 21, LAST_STAGE = 16;
constexpr char LETTERS[] = "LURD";  // in the order of a tile's bits
using Board = std::array<uint8_t, MOST>;

double now_ms() { return 1000.0 * std::clock() / CLOCKS_PER_SEC; }

uint32_t random_bits() {
    static uint64_t state = 11;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 32;
}

int random_below(int bound) { return uint64_t(random_bits()) * bound >> 32; }
double random_share() { return (random_bits() + 0.5) / 4294967296.0; }

int side, cells, last_cell, most_moves, beside[MOST][4], apart[MOST][MOST], cost[MOST][MOST];
Board given;

// Returns the cell to which each tile should go. The gap's own entry counts too, and the sliding can reach them all.
Board homes_in(const Board& tree, int& total) {
    Board home;
    std::vector<int> alike[16], wanted[16];
    for (int cell = 0; cell < cells; cell++) alike[given[cell]].push_back(cell), wanted[tree[cell]].push_back(cell);
    auto saving = [&](int a, int b) { return cost[a][home[a]] + cost[b][home[b]] - cost[a][home[b]] - cost[b][home[a]]; };
    int best_saving = -1e9, first = 0, second = 0;
    for (int kind = 0; kind < 16; kind++) {
        for (size_t k = 0; k < alike[kind].size(); k++) home[alike[kind][k]] = wanted[kind][k];
        for (int round = 0; round < 4; round++)
            for (int a : alike[kind])
                for (int b : alike[kind])
                    if (a < b && saving(a, b) > 0) std::swap(home[a], home[b]);
        for (int a : alike[kind])
            for (int b : alike[kind])
                if (a < b && saving(a, b) > best_saving) best_saving = saving(a, b), first = a, second = b;
    }
    int parity = apart[alike[0][0]][last_cell];
    for (int a = 0; a < cells; a++)
        for (int b = 0; b < a; b++) parity += home[b] > home[a];
    if (parity % 2) std::swap(home[first], home[second]);
    total = 0;
    for (int cell = 0; cell < cells; cell++) total += cost[cell][home[cell]];
    return home;
}

// The tree is each cell's direction to its parent. A move hangs a cell on another neighbour, or moves the root there.
bool find_homes(Board& best) {
    Board tree{};
    int parent[MOST], surplus[16] = {}, wrong = 0, least = 1e9, total;
    auto toggle = [&](int cell, int way) {
        for (auto [at, bit] : {std::pair{cell, way}, {beside[cell][way], way ^ 2}}) {
            wrong -= surplus[tree[at]]-- > 0;
            wrong += ++surplus[tree[at] ^= 1 << bit] > 0;
        }
    };
    for (int cell = 0; cell < cells; cell++) surplus[0]++, surplus[given[cell]]--;
    wrong = surplus[0], parent[0] = -1;
    for (int cell = 1; cell < last_cell; cell++) toggle(cell, parent[cell] = cell < side ? 0 : 1);
    double chance[5];
    for (int worse = 0; worse < 5; worse++) chance[worse] = std::exp(-worse / TREE_HEAT);
    for (int step = 0; step % 1024 || now_ms() < DEADLINE_MS * (least < 1e9 ? TREE_SHARE : 0.8); step++) {
        int cell = random_below(last_cell), way = random_below(4), other = beside[cell][way], old_way = parent[cell];
        if (other < 0 || other == last_cell || way == old_way) continue;
        if (tree[cell] >> way & 1) {
            if (old_way < 0) parent[cell] = way, parent[other] = -1;
            continue;
        }
        if (old_way < 0) continue;
        int before = wrong, above = other;
        toggle(cell, old_way), toggle(cell, way);
        bool is_taken = wrong <= before || random_share() < chance[wrong - before];
        while (is_taken && above != cell && parent[above] >= 0) above = beside[above][parent[above]];
        if (!is_taken || above == cell) {
            toggle(cell, way), toggle(cell, old_way);
            continue;
        }
        parent[cell] = way;
        if (wrong) continue;
        Board home = homes_in(tree, total);
        if (total < least) least = total, best = home;
    }
    return least < 1e9;
}

struct State {
    Board home;
    uint64_t key;
    int cost, astray, trail, gap, way;
};

struct Step {
    int cost, from, way;
};

bool fixed[MOST];
std::string moves;
double each_ms = 2e-4;  // for one state of a beam

// Brings home the tiles that `is_due` names, and returns whether there was time. States that differ only in other
// tiles count as one, so that the search cannot stall.
bool slide(Board& home, auto is_due) {
    static uint64_t keys[MOST][MOST];
    static int weighted[MOST][MOST];
    static std::vector<uint16_t> seen(1 << SEEN_BITS);
    bool due[MOST];
    for (int tile = 0; tile < cells; tile++) {
        due[tile] = is_due(tile);
        for (int cell = 0; cell < cells; cell++) {
            keys[cell][tile] = due[tile] || tile == last_cell ? uint64_t(random_bits()) << 32 | random_bits() : 0;
            weighted[cell][tile] = cost[cell][tile] * (due[tile] ? URGENCY : 1);
        }
    }
    std::vector<int> trails{0};  // each is the index of the one before, times 4, plus a direction
    std::vector<State> beam{{home, random_bits(), 0, 0, 0, 0, -1}}, next;
    std::vector<Step> steps;
    for (int cell = 0; cell < cells; cell++)
        if (home[cell] == last_cell) beam[0].gap = cell;
        else beam[0].astray += due[home[cell]] && home[cell] != cell;
    double began = now_ms();
    while (beam[0].astray) {
        int to_go = 0;
        for (int cell = 0; cell < cells; cell++) to_go += apart[cell][beam[0].home[cell]];
        double now = now_ms();
        if (now > DEADLINE_MS) return false;
        if (trails.size() > 5000) each_ms = (now - began) / trails.size();
        size_t width = std::max((DEADLINE_MS - now) / (STEPS_PER_CELL * to_go + SPARE_STEPS) / each_ms, 60.0);
        steps.clear(), next.clear();
        for (int from = 0; from < int(beam.size()); from++)
            for (int way = 0; way < 4; way++) {
                const State& state = beam[from];
                int cell = beside[state.gap][way];
                if (cell < 0 || fixed[cell] || (way ^ 2) == state.way) continue;
                steps.push_back({state.cost + weighted[state.gap][state.home[cell]] - weighted[cell][state.home[cell]], from, way});
            }
        std::ranges::sort(steps, {}, &Step::cost);
        for (auto [new_cost, from, way] : steps) {
            const State& state = beam[from];
            int cell = beside[state.gap][way], tile = state.home[cell];
            uint64_t key = state.key ^ keys[cell][tile] ^ keys[state.gap][tile] ^ keys[cell][last_cell] ^ keys[state.gap][last_cell];
            uint16_t &slot = seen[key >> (64 - SEEN_BITS)], check = key | 1;
            if (slot == check) continue;
            slot = check;
            int astray = state.astray + due[tile] * ((tile == cell) - (tile == state.gap));
            if (!astray) next.clear();
            next.push_back({state.home, key, new_cost, astray, int(trails.size()), cell, way});
            std::swap(next.back().home[cell], next.back().home[state.gap]);
            trails.push_back(4 * state.trail + way);
            if (!astray || next.size() == width) break;
        }
        if (next.empty()) return false;
        std::swap(beam, next);
    }
    size_t end = moves.size();
    for (int trail = beam[0].trail; trail; trail = trails[trail] / 4) moves.insert(end, 1, LETTERS[trails[trail] % 4]);
    home = beam[0].home;
    std::copy_n(due, cells, fixed);
    return true;
}

void slide_all(Board home) {
    for (int rows = 0, columns = 0; (side - rows) * (side - columns) > LAST_STAGE;) {
        ++(rows > columns ? columns : rows);
        if (!slide(home, [&](int tile) { return tile / side < rows || tile % side < columns; })) return;
    }
    slide(home, [](int tile) { return tile != last_cell; });
}

int main() {
    std::scanf("%d %d", &side, &most_moves);
    cells = side * side, last_cell = cells - 1;
    for (int cell = 0; cell < cells; cell++) {
        int row = cell / side, column = cell % side;
        std::scanf("%1hhx", &given[cell]);
        beside[cell][0] = column ? cell - 1 : -1, beside[cell][1] = row ? cell - side : -1;
        beside[cell][2] = column + 1 < side ? cell + 1 : -1, beside[cell][3] = row + 1 < side ? cell + side : -1;
        for (int other = 0; other < cells; other++) apart[cell][other] = std::abs(row - other / side) + std::abs(column - other % side);
    }
    for (int cell = 0; cell < cells; cell++)
        for (int home = 0; home < cells; home++)
            cost[cell][home] = 100 * std::pow(apart[cell][home], DISTANCE_POWER);
    Board home;
    if (find_homes(home)) slide_all(home);
    std::puts(moves.substr(0, most_moves).c_str());
}
// EVOLVE-BLOCK-END
