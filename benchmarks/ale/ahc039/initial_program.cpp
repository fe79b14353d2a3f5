#ifndef TIME_LIMIT_MS
#define TIME_LIMIT_MS 2000
#endif
// Many short annealing runs on coarse grids decide which shoals to join. Their outlines are then annealed as polygons
// on a fine lattice, pushing stretches of edge in and out, with each move priced in O(1) from prefix sums.
// The weakest polygons drop out as the heat falls, so the last and coldest round goes to a single survivor.
// EVOLVE-BLOCK-START
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <vector>

constexpr int GRID = 14;  // tune 6..30: cells per side of a coarse grid, drawn from GRID to twice that
constexpr int GRID_SWEEPS = 600;  // tune 50..2000: flips tried per cell of a coarse grid
constexpr double GRID_HEAT = 40.0;  // tune 5.0..200.0: starting temperature on a coarse grid
constexpr double GRID_SHARE = 0.25;  // tune 0.05..0.7: share of the time spent on coarse grids
constexpr double START_HEAT = 4.0;  // tune 0.5..30.0: starting temperature for polygons
constexpr double END_HEAT = 0.12;  // tune 0.03..0.5: final temperature for polygons
constexpr double CORNER_COST = 1.2;  // tune 0.0..4.0: price of a vertex, in units of the temperature
constexpr double CUT_RATE = 0.45;  // tune 0.1..0.9: chance that an end of the pushed stretch lies inside its edge
constexpr int ROUNDS = 6;  // tune 2..12: elimination rounds

constexpr double DEADLINE_MS = 0.95 * TIME_LIMIT_MS - 25;  // a busy machine is slow to start and end a program
constexpr int UNIT = 80, SIDE = 100000 / UNIT, MAX_LENGTH = 400000 / UNIT, MAX_VERTICES = 1000;

double now_ms() { return 1000.0 * std::clock() / CLOCKS_PER_SEC; }

uint32_t random_bits() {
    static uint64_t state = 39;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 32;
}
int random_below(int n) { return uint64_t(random_bits()) * n >> 32; }
double random_unit() { return (random_bits() + 0.5) / 4294967296.0; }
bool accept(double gain, double heat) {
    return gain >= 0 || (gain > -12 * heat && random_unit() < std::exp(gain / heat));
}

int16_t prefix[SIDE + 1][SIDE + 1];  // mackerel minus sardines below and to the left of a lattice point

void read_fish() {
    int count = 0, x, y;
    if (std::scanf("%d", &count) != 1) return;
    for (int i = 0; i < 2 * count && std::scanf("%d %d", &x, &y) == 2; i++)
        prefix[std::min(x / UNIT + 1, SIDE)][std::min(y / UNIT + 1, SIDE)] += i < count ? 1 : -1;
    for (x = 1; x <= SIDE; x++)
        for (int column = 0, y = 1; y <= SIDE; y++) prefix[x][y] = prefix[x - 1][y] + (column += prefix[x][y]);
}

// Swapping either pair of bounds flips the sign.
int haul(int x0, int x1, int y0, int y1) { return prefix[x1][y1] - prefix[x0][y1] - prefix[x1][y0] + prefix[x0][y0]; }

// An anticlockwise polygon. Edge i lies at line[i] (an x for even i, a y for odd i) and runs from at(i-1) to at(i+1).
struct Net {
    std::vector<int> line;
    int score = 0, length = 0;

    int size() const { return line.size(); }
    int at(int i) const { return line[i < 0 ? i + size() : i >= size() ? i - size() : i]; }

    int signed_area() const {
        int area = 0;
        for (int i = 0; i < size(); i += 2) area += line[i] * (at(i + 1) - at(i - 1));
        return area;
    }

    void drop_empty_edges() {
        for (int i = 0; i < size() && size() >= 4; i++) {
            if (at(i) != at(i + 2)) continue;
            if (i + 1 < size()) line.erase(line.begin() + i, line.begin() + i + 2);
            else line[0] = line[i - 1], line.resize(i - 1);
            i = std::max(i - 3, -1);
        }
    }

    // An edge of a simple polygon meets exactly two perpendicular edges: its neighbours.
    bool is_clear(int i) const {
        int low = std::min(at(i - 1), at(i + 1)), span = std::abs(at(i + 1) - at(i - 1)), met = 0;
        for (int j = 1 - i % 2; j < size(); j += 2)
            if (unsigned(line[j] - low) <= unsigned(span)) met += (at(j - 1) - line[i]) * (at(j + 1) - line[i]) <= 0;
        return met == 2;
    }
};

// A simply connected set of cells, with an empty border. Cell (x, y) ends at cut[0][x] and cut[1][y].
struct Region {
    static constexpr int ROW = 64, STEP[4] = {ROW, 1, -ROW, -1};
    int cells, pitch, cut[2][ROW], value[ROW * ROW], score = 0, length = 0;
    bool inside[ROW * ROW] = {};

    explicit Region(int cells) : cells(cells), pitch(SIDE * 9 / 10 / cells) {
        for (auto& axis : cut)
            for (int i = 0, slack = SIDE - cells * pitch, start = slack / 4 + random_below(slack / 2); i <= cells; i++)
                axis[i] = start + i * pitch;
        for (int x = 1; x <= cells; x++)
            for (int y = 1; y <= cells; y++) {
                score += value[x * ROW + y] = haul(cut[0][x - 1], cut[0][x], cut[1][y - 1], cut[1][y]);
                inside[x * ROW + y] = true;
            }
        length = 4 * cells * pitch;
    }

    void try_flip(int cell, double heat) {
        int alike = 0, changes = 0;
        for (int d = 0; d < 4; d++) {
            bool side = inside[cell + STEP[d]], corner = inside[cell + STEP[d] + STEP[(d + 1) % 4]];
            alike += side == inside[cell];
            changes += (side != corner) + (corner != inside[cell + STEP[(d + 1) % 4]]);
        }
        if (changes != 2 || alike % 4 == 0) return;  // the flip would split the region or open a hole
        int gain = inside[cell] ? -value[cell] : value[cell], growth = (2 * alike - 4) * pitch;
        if (length + growth > MAX_LENGTH || !accept(gain, heat)) return;
        inside[cell] ^= true, score += gain, length += growth;
    }

    void anneal() {
        for (int sweep = 0; sweep < GRID_SWEEPS && now_ms() < DEADLINE_MS; sweep += 10) {
            double heat = GRID_HEAT * std::pow(START_HEAT / 2 / GRID_HEAT, double(sweep) / GRID_SWEEPS);
            for (int i = 0; i < 10 * cells * cells; i++)
                try_flip((1 + random_below(cells)) * ROW + 1 + random_below(cells), heat);
        }
    }

    // Walks round the region, keeping it on the left, from the bottom of its first cell.
    Net outline() const {
        Net net{{}, score, length};
        int first = std::find(inside, inside + ROW * ROW, true) - inside, cell = first, d = 0;
        do {
            int ahead = cell + STEP[d], right = (d + 3) % 4;
            if (!inside[ahead]) d = (d + 1) % 4;
            else if (inside[ahead + STEP[right]]) cell = ahead + STEP[right], d = right;
            else { cell = ahead; continue; }
            net.line.push_back(d % 2 ? cut[0][cell / ROW - (d == 3)] : cut[1][cell % ROW - (d == 0)]);
        } while (cell != first || d != 0);
        return net;
    }
};

// Moves the stretch from..to of a random edge sideways to `target`: a slide, a step or a bump.
void try_push(Net& net, double heat) {
    int i = random_below(net.size()), here = net.line[i], start = net.at(i - 1), end = net.at(i + 1);
    auto random_cut = [&] { return std::min(start, end) + random_below(std::abs(end - start)); };
    int from = random_unit() < CUT_RATE ? random_cut() : start, to = random_unit() < CUT_RATE ? random_cut() : end;
    if ((to - from) * (end - start) <= 0) return;
    int before = from == start ? net.at(i - 2) : here, after = to == end ? net.at(i + 2) : here;
    int kind = random_below(8), shift = (1 + random_below(2 << random_below(7))) * (kind % 2 ? 1 : -1);
    int target = kind == 0 ? before : kind == 1 ? after : here + shift;
    if (target == here || target < 0 || target > SIDE) return;

    int growth = std::abs(target - before) + std::abs(target - after);
    growth -= std::abs(here - before) + std::abs(here - after);
    if (net.length + growth > MAX_LENGTH) return;
    int corners = 2 * ((from != start) + (to != end) - (target == before) - (target == after));
    int gain = i % 2 ? haul(from, to, target, here) : haul(here, target, from, to);
    if (net.size() + corners > MAX_VERTICES || !accept(gain - CORNER_COST * heat * corners, heat)) return;

    static Net next;
    next = net;
    next.line.insert(next.line.begin() + i, {here, from, target, to});
    next.drop_empty_edges();
    if (next.size() < 4 || next.signed_area() <= 0) return;  // turned inside out, a net would hunt sardines
    next.length = 0;  // a collapsed spike frees more than `growth` accounts for
    for (int j = 0; j < next.size(); j++) {
        next.length += std::abs(next.at(j + 1) - next.at(j - 1));
        bool moved = (i + j) % 2 ? next.line[j] == from || next.line[j] == to : next.line[j] == target;
        if (moved && !next.is_clear(j)) return;
    }
    next.score += gain;
    std::swap(net, next);
}

void anneal(Net& net, int round, double until) {
    for (double begin = now_ms(), now = begin; now < until; now = now_ms()) {
        double progress = (round + (now - begin) / (until - begin)) / ROUNDS;
        double heat = START_HEAT * std::pow(END_HEAT / START_HEAT, progress);
        for (int i = 0; i < 500; i++) try_push(net, heat);
    }
}

int main() {
    read_fish();
    std::vector<Net> nets;
    do {
        Region region(GRID + random_below(GRID + 1));
        region.anneal();
        nets.push_back(region.outline());
    } while (now_ms() < GRID_SHARE * DEADLINE_MS);

    double entrants = nets.size();
    for (int round = 0; round < ROUNDS; round++) {
        std::sort(nets.begin(), nets.end(), [](const Net& a, const Net& b) { return a.score > b.score; });
        nets.resize(std::lround(std::pow(entrants, 1 - (round + 1.0) / ROUNDS)));
        double until = now_ms(), slice = (DEADLINE_MS - until) / (ROUNDS - round) / nets.size();
        for (Net& net : nets) anneal(net, round, until += slice);
    }

    const Net& best = nets[0];
    std::printf("%d\n", best.size());
    for (int i = 0; i < best.size(); i++)
        std::printf("%d %d\n", best.at(i + i % 2) * UNIT, best.at(i + 1 - i % 2) * UNIT);
}
// EVOLVE-BLOCK-END
