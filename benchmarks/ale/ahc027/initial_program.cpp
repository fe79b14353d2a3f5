#ifndef TIME_LIMIT_MS
#define TIME_LIMIT_MS 2000
#endif
// A greedy walk towards overdue cells gives a first lap; simulated annealing then reroutes and reverses its parts.
// The lap is a queue that keeps rotating, so every edit appends cells at the back and drops cells from the front,
// and running sums give the exact score in constant time per cell, even when the length of the lap changes.
// EVOLVE-BLOCK-START
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <vector>

constexpr double LAP_FACTOR = 1.5;  // tune 0.3..4.0: length of the first lap over the sum of sqrt(dirt rate)
constexpr double DISTANCE_POWER = 1.0;  // tune 0.6..1.6: how strongly the greedy walk discounts far goals
constexpr int HORIZON = 400;  // tune 50..1600: cells the greedy walk looks at for each goal
constexpr double START_HEAT = 0.4;  // tune 0.05..3.0: first temperature, in wasted steps
constexpr double END_HEAT = 0.03;  // tune 0.002..0.1: last temperature, in wasted steps
constexpr int DETOUR_STEPS = 8;  // tune 3..20: longest new path
constexpr int REACH = 12;  // tune 4..40: longest stretch that a new path replaces
constexpr int REVERSE_REACH = 60;  // tune 6..300: longest stretch that is reversed
constexpr double REVERSE_RATE = 0.3;  // tune 0.02..0.8: share of reversals among the proposals

constexpr int MAX_CELLS = 1600, MAX_LENGTH = 99000, RING = 1 << 17;
constexpr double DEADLINE_MS = 0.95 * TIME_LIMIT_MS - 25;  // a busy machine is slow to start and end a program

int side, cells, rate[MAX_CELLS], degree[MAX_CELLS], neighbours[MAX_CELLS][4];
int64_t totalRate;

double nowMs() { return 1000.0 * std::clock() / CLOCKS_PER_SEC; }

uint32_t randomBits() {
    static uint64_t state = 27;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 32;
}
int randomBelow(int bound) { return uint64_t(randomBits()) * bound >> 32; }
double randomUnit() { return (randomBits() + 0.5) / 4294967296.0; }

bool adjacent(int a, int b) { return std::count(neighbours[a], neighbours[a] + degree[a], b); }

struct Lap {
    struct Visits { int first, last; };  // times in [head, tail); last is 0 before the first visit
    struct Sums { int head = 1, tail = 1; int64_t spans = 0, squares = 0; };
    struct Saved { int cell; Visits visits; };
    uint16_t route[RING];
    int nextVisit[RING];
    Visits visits[MAX_CELLS];
    Sums now, committed;
    Saved journal[1024];
    int journalSize = 0;

    int length() const { return now.tail - now.head; }
    int at(int time) const { return route[time & (RING - 1)]; }

    // A cell's gap across the seam is length - span, where span = last - first; its square is expanded here.
    double meanDirt() const {
        int64_t size = length();
        return 0.5 * (now.squares - 2 * size * now.spans + size * size * totalRate) / size;
    }

    void push(int cell) {
        Visits& seen = visits[cell];
        journal[journalSize++] = {cell, seen};
        if (!seen.last) seen = {now.tail, now.tail};
        int64_t gap = now.tail - seen.last, span = now.tail - seen.first;
        now.spans += rate[cell] * gap;
        now.squares += 2 * rate[cell] * gap * span;
        nextVisit[seen.last & (RING - 1)] = now.tail;
        route[now.tail & (RING - 1)] = cell;
        seen.last = now.tail++;
    }

    // Fails if a cell would lose its only visit.
    bool pop(int count) {
        while (count--) {
            int cell = at(now.head);
            Visits& seen = visits[cell];
            if (seen.first == seen.last) return false;
            journal[journalSize++] = {cell, seen};
            seen.first = nextVisit[now.head & (RING - 1)];
            int64_t gap = seen.first - now.head, span = seen.last - now.head++;
            now.spans -= rate[cell] * gap;
            now.squares -= 2 * rate[cell] * gap * span;
        }
        return true;
    }

    void commit() { committed = now, journalSize = 0; }

    void rollBack() {
        for (now = committed; journalSize > 0;) {
            const Saved& saved = journal[--journalSize];
            visits[saved.cell] = saved.visits;
        }
    }
} lap;

// Extends the lap along the shortest path with the best gain per step, among those to the nearest cells.
template <class Gain>
void walkGreedily(int horizon, Gain gain) {
    static int queue[MAX_CELLS], parent[MAX_CELLS], distance[MAX_CELLS], mark[MAX_CELLS];
    static double collected[MAX_CELLS];
    int start = lap.at(lap.now.tail - 1), goal = start, size = 1, depth = 0;
    double bestValue = 0, discount = 0;
    queue[0] = start, distance[start] = 0, collected[start] = 0, mark[start] = lap.now.tail;
    for (int i = 0; i < size && (i < horizon || goal == start); i++) {
        int cell = queue[i];
        if (distance[cell] > depth) discount = std::pow(++depth, -DISTANCE_POWER);
        if (i > 0) collected[cell] = collected[parent[cell]] + gain(cell, lap.now.tail + depth);
        if (collected[cell] * discount > bestValue) bestValue = collected[cell] * discount, goal = cell;
        for (int k = 0; k < degree[cell]; k++) {
            int next = neighbours[cell][k];
            if (mark[next] != lap.now.tail)
                mark[next] = lap.now.tail, distance[next] = depth + 1, parent[next] = cell, queue[size++] = next;
            else if (distance[next] == depth + 1 && collected[cell] > collected[parent[next]]) parent[next] = cell;
        }
    }
    std::vector<int> path;
    for (int cell = goal; cell != start; cell = parent[cell]) path.push_back(cell);
    for (; !path.empty(); path.pop_back()) lap.push(path.back()), lap.commit();
}

void buildLap() {
    double wanted = 0;
    for (int cell = 0; cell < cells; cell++) wanted += LAP_FACTOR * std::sqrt(rate[cell]);
    auto overdue = [&](int cell, int time) {
        double age = time - (lap.visits[cell].last ? lap.visits[cell].last : -wanted / 2);
        return rate[cell] * age * age;
    };
    lap.push(0);
    while (lap.length() < std::min(wanted, MAX_LENGTH / 2.0) && nowMs() < DEADLINE_MS / 2)
        walkGreedily(HORIZON, overdue);
    for (int missed = 0; missed < cells; missed++)
        while (!lap.visits[missed].last) walkGreedily(0, [](int cell, int) { return !lap.visits[cell].last; });
    if (lap.at(lap.now.tail - 1) != 0) walkGreedily(0, [](int cell, int) { return cell == 0; });
    lap.pop(1);
    lap.commit();
}

// Walks at random from the back of the lap until it meets the front, and drops the stretch that it bypassed.
bool proposeDetour() {
    int cell = lap.at(lap.now.tail - 1), previous = -1;
    for (int step = 0; step < DETOUR_STEPS; step++) {
        int next = neighbours[cell][randomBelow(degree[cell])];
        if (next == previous) next = neighbours[cell][randomBelow(degree[cell])];
        if (step == 0 && next == lap.at(lap.now.head)) return false;
        previous = cell, cell = next;
        lap.push(cell);
        int bypassed = lap.visits[cell].first - lap.now.head + 1;
        if (bypassed <= REACH && randomBelow(4)) return lap.pop(bypassed);
    }
    return false;
}

bool proposeReversal() {
    int back = lap.at(lap.now.tail - 1), head = lap.now.head;
    int end = lap.visits[neighbours[back][randomBelow(degree[back])]].first;
    if (end == head && lap.visits[lap.at(head)].last > head) end = lap.nextVisit[head & (RING - 1)];
    if (end == head || end - head >= REVERSE_REACH || !adjacent(lap.at(head), lap.at(end + 1))) return false;
    for (int time = end; time >= head; time--) lap.push(lap.at(time));
    return lap.pop(end - head + 1);
}

void anneal() {
    double startMs = nowMs(), dirt = lap.meanDirt();
    for (double ms = startMs; ms < DEADLINE_MS; ms = nowMs()) {
        double progress = (ms - startMs) / (DEADLINE_MS - startMs);
        double heat = START_HEAT * std::pow(END_HEAT / START_HEAT, progress) * dirt / lap.length();
        for (int i = 0; i < 2048; i++) {
            bool valid = randomUnit() < REVERSE_RATE ? proposeReversal() : proposeDetour();
            if (valid && lap.length() <= MAX_LENGTH && lap.meanDirt() < dirt - heat * std::log(randomUnit()))
                dirt = lap.meanDirt();
            else lap.rollBack();
            lap.push(lap.at(lap.now.head));
            lap.pop(1);
            lap.commit();
        }
    }
}

void readPassages(int rows, int stride) {
    for (int row = 0; row < rows; row++) {
        char walls[64];
        std::scanf("%63s", walls);
        for (int column = 0; walls[column]; column++) {
            int a = row * side + column, b = a + stride;
            if (walls[column] == '0') neighbours[a][degree[a]++] = b, neighbours[b][degree[b]++] = a;
        }
    }
}

int main() {
    std::scanf("%d", &side);
    cells = side * side;
    readPassages(side - 1, side);
    readPassages(side, 1);
    for (int cell = 0; cell < cells; cell++) std::scanf("%d", &rate[cell]), totalRate += rate[cell];
    buildLap();
    anneal();
    for (int i = 0, offset = lap.visits[0].first - lap.now.head, cell = 0; i < lap.length(); i++) {
        int next = lap.at(lap.now.head + (offset + i + 1) % lap.length());
        std::putchar(next == cell + 1 ? 'R' : next == cell - 1 ? 'L' : next > cell ? 'D' : 'U');
        cell = next;
    }
    std::putchar('\n');
}
// EVOLVE-BLOCK-END
