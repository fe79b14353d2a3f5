#ifndef TIME_LIMIT_MS
#define TIME_LIMIT_MS 2000
#endif
// Simulated annealing over valid maps. A cell takes a neighbour's colour when a 3 x 3 test keeps its ward connected
// and a table of shared sides keeps the adjacencies. Inland wards pay more per cell, which drives spare area out to
// the coast, where colour 0 eats it. Now and then part of a row or column is cut out and the map closes over the gap.
// EVOLVE-BLOCK-START
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <ctime>

constexpr double START_HEAT = 1.0;  // tune 0.1..5.0: starting temperature, in coastal cells
constexpr double END_HEAT = 0.12;  // tune 0.02..0.5: final temperature
constexpr double START_DEPTH_COST = 0.4;  // tune 0.0..2.0: extra cost of a cell per ward between it and the coast
constexpr double END_DEPTH_COST = 0.1;  // tune 0.0..1.0: the same at the end of the run
constexpr int SQUEEZES = 8;  // tune 0..100: cuts tried per batch of recolourings
constexpr double FULL_CUT_RATE = 0.6;  // tune 0.0..1.0: chance that an end of a cut reaches the edge of the map

constexpr double DEADLINE_MS = 0.95 * TIME_LIMIT_MS - 25;  // a busy machine is slow to start and end a program
constexpr int N = 50, COLOURS = 101, ROW = N + 2, CELLS = ROW * ROW, BATCH = 4000;
constexpr int STEP[4] = {1, ROW, -1, -ROW};

double now_ms() { return 1000.0 * std::clock() / CLOCKS_PER_SEC; }

uint32_t random_bits() {
    static uint64_t state = 24;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 32;
}
int random_below(int n) { return uint64_t(random_bits()) * n >> 32; }
double random_unit() { return (random_bits() + 0.5) / 4294967296.0; }

uint8_t map[CELLS], best_map[CELLS];  // framed by a ring of colour 0
int16_t shared_sides[COLOURS][COLOURS];
bool adjacent[COLOURS][COLOURS];
int depth[COLOURS], area, best_area = CELLS;
double cell_cost[COLOURS];
int coloured[CELLS], coloured_count;  // refreshed once per batch

struct Change { int cell, old_colour; } changes[CELLS];
int change_count, wrong_pairs;

void add_side(int a, int b, int amount) {
    if (a == b) return;
    int16_t& sides = shared_sides[std::min(a, b)][std::max(a, b)];
    wrong_pairs -= (sides > 0) != adjacent[a][b];
    sides += amount;
    wrong_pairs += (sides > 0) != adjacent[a][b];
}

void paint(int cell, int colour) {
    for (int step : STEP) {
        add_side(map[cell], map[cell + step], -1);
        add_side(colour, map[cell + step], 1);
    }
    area += (colour != 0) - (map[cell] != 0);
    map[cell] = colour;
}

void measure_depths() {
    std::fill(depth + 1, depth + COLOURS, COLOURS);
    for (int level = 0; level < N; level++)
        for (int a = 0; a < COLOURS; a++)
            for (int b = 0; b < COLOURS && depth[a] == level; b++)
                if (adjacent[a][b]) depth[b] = std::min(depth[b], level + 1);
}

void read_map() {
    if (std::scanf("%*d %*d") == EOF) return;
    for (int i = 0, colour; i < N * N && std::scanf("%d", &colour) == 1; i++)
        paint((i / N + 1) * ROW + i % N + 1, colour);
    for (int a = 0; a < COLOURS; a++)
        for (int b = a + 1; b < COLOURS; b++) adjacent[a][b] = adjacent[b][a] = shared_sides[a][b] > 0;
    wrong_pairs = 0;
}

bool on_frame(int cell) { return cell < ROW || cell >= CELLS - ROW || (cell + 1) % ROW < 2; }

// True when the cell's neighbours of its own colour stay joined around it.
bool is_removable(int cell) {
    int groups = 0, colour = map[cell];
    for (int d = 0; d < 4; d++) {
        int side = cell + STEP[d], turn = STEP[(d + 1) % 4];
        groups += (map[side] == colour) & ((map[side + turn] != colour) | (map[cell + turn] != colour));
    }
    return groups == 1;
}

bool would_touch_stranger(int cell, int colour) {
    bool stranger = false;
    for (int step : STEP) stranger |= (map[cell + step] != colour) & !adjacent[colour][map[cell + step]];
    return stranger;
}

void try_recolour(double heat) {
    int cell = coloured[random_below(coloured_count)], source = cell + STEP[random_below(4)];
    if (map[source] == 0 && random_below(2) && !on_frame(source)) std::swap(cell, source);
    int old_colour = map[cell], colour = map[source];
    if ((colour == old_colour) | !is_removable(cell) | would_touch_stranger(cell, colour)) return;
    double loss = cell_cost[colour] - cell_cost[old_colour];
    if (loss > 0 && random_unit() > std::exp(-loss / heat)) return;
    paint(cell, colour);
    if (wrong_pairs) paint(cell, old_colour);
}

bool wards_are_connected() {
    bool seen[CELLS] = {};
    int stack[CELLS], regions = 0;
    for (int origin = 0; origin < CELLS; origin++) {
        if (seen[origin]) continue;
        regions++, seen[origin] = true, stack[0] = origin;
        for (int top = 1; top > 0;) {
            int cell = stack[--top];
            for (int step : STEP) {
                int next = cell + step;
                if (next < 0 || next >= CELLS || seen[next] || map[next] != map[cell]) continue;
                seen[next] = true, stack[top++] = next;
            }
        }
    }
    return regions == COLOURS;
}

// Deletes a run of cells and pulls everything on one side of it in by one step.
void try_squeeze() {
    int d = random_below(4), outward = STEP[d], along = STEP[(d + 1) % 4];
    int first = coloured[random_below(coloured_count)], last = first;
    auto random_reach = [] { return random_unit() < FULL_CUT_RATE ? N : random_below(N / 4); };
    for (int reach = random_reach(); reach > 0 && !on_frame(first - along); reach--) first -= along;
    for (int reach = random_reach(); reach > 0 && !on_frame(last + along); reach--) last += along;

    for (int lane = first; lane != last + along; lane += along) {  // cheap test before the costly one
        int near = map[lane - outward], far = map[lane + outward];
        if (near != far && !adjacent[near][far]) return;
    }
    change_count = 0;
    for (int lane = first; lane != last + along; lane += along)
        for (int cell = lane; !on_frame(cell); cell += outward) {
            if (map[cell] == map[cell + outward]) continue;
            changes[change_count++] = {cell, map[cell]};
            paint(cell, map[cell + outward]);
        }
    if (wrong_pairs == 0 && wards_are_connected()) return;
    while (change_count--) paint(changes[change_count].cell, changes[change_count].old_colour);
}

void keep_if_best() {
    if (area >= best_area) return;
    best_area = area;
    std::memcpy(best_map, map, CELLS);
}

void run_batch(double progress) {
    double heat = START_HEAT * std::pow(END_HEAT / START_HEAT, progress);
    double depth_cost = START_DEPTH_COST + (END_DEPTH_COST - START_DEPTH_COST) * progress;
    for (int colour = 1; colour < COLOURS; colour++) cell_cost[colour] = 1 + depth_cost * (depth[colour] - 1);
    coloured_count = 0;
    for (int cell = 0; cell < CELLS; cell++) coloured[coloured_count] = cell, coloured_count += map[cell] != 0;
    for (int i = 0; i < BATCH; i++) try_recolour(heat);
    for (int i = 0; i < SQUEEZES; i++) try_squeeze();
    keep_if_best();
}

int main() {
    read_map();
    measure_depths();
    keep_if_best();
    for (double now = now_ms(); now < DEADLINE_MS; now = now_ms()) run_batch(now / DEADLINE_MS);
    for (int row = 1; row <= N; row++)
        for (int column = 1; column <= N; column++)
            std::printf("%d%c", best_map[row * ROW + column], column < N ? ' ' : '\n');
}
// EVOLVE-BLOCK-END
