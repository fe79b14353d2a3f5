#ifndef TIME_LIMIT_MS
#define TIME_LIMIT_MS 2000
#endif
// A plan fixes every remaining tilt. It starts from a rule: tilt away from the home of the next flavour, so that the
// candy lands on its own side. Each turn, variants of the plan race through Monte Carlo rollouts on shared random
// futures, the weakest dropping out round by round. One byte per future lets a vector play 32 rollouts at once.
// EVOLVE-BLOCK-START
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <vector>

constexpr int ROUNDS = 5;  // tune 2..10: rounds in the race of each turn
constexpr int ENTRY_BATCHES = 2;  // tune 1..8: batches of rollouts that every plan gets in the first round
constexpr double NEW_LAYOUT_RATE = 0.25;  // tune 0.0..1.0: chance that a variant moves the homes of the flavours
constexpr int EDIT_REACH = 4;  // tune 1..12: how many turns ahead a variant may depart from the plan
constexpr int MAX_EDITS = 2;  // tune 1..5: most later tilts that a variant changes
constexpr double TIME_SKEW = 0.5;  // tune 0.0..2.0: how strongly early turns get more time

constexpr double DEADLINE_MS = 0.95 * TIME_LIMIT_MS - 25;  // a busy machine is slow to start and end a program
constexpr int N = 10, CELLS = N * N, LANES = 32;
enum Tilt { FRONT, RIGHT, BACK, LEFT };

using Lanes = int8_t __attribute__((vector_size(LANES)));
struct Boards { Lanes cell[CELLS]; };  // 0 is empty, 1 to 3 are flavours
struct Futures { Lanes rank[CELLS]; };  // which empty cell, counting from 1, each turn's candy lands on
struct Plan {
    int8_t tilt[CELLS];
    int64_t total;
};

int flavour[CELLS];

double now_ms() { return 1000.0 * std::clock() / CLOCKS_PER_SEC; }

uint32_t random_bits() {
    static uint64_t state = 15;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 32;
}
int random_below(int n) { return uint64_t(random_bits()) * n >> 32; }
double random_unit() { return (random_bits() + 0.5) / 4294967296.0; }

void place(Boards& boards, Lanes rank, int8_t candy) {
    for (Lanes& cell : boards.cell) {
        rank += cell == 0;  // a true comparison is -1
        cell = (rank == 0) & (cell == 0) ? Lanes{} + candy : cell;
    }
}

void tilt(Boards& boards, int direction) {
    constexpr int WALL[4] = {0, N - 1, CELLS - N, 0}, AWAY[4] = {N, -1, -N, 1}, ALONG[4] = {1, N, 1, N};
    for (int i = 0; i < N; i++) {
        Lanes *wall = boards.cell + WALL[direction] + i * ALONG[direction], line[N + 1] = {};
        // Unrolled, the whole line stays in registers.
#pragma GCC unroll 10
        for (int j = N - 1; j >= 0; j--) {
            line[j] = wall[j * AWAY[direction]];
            Lanes gap = line[j] == 0;
#pragma GCC unroll 10
            for (int k = j; k < N; k++) line[k] = gap ? line[k + 1] : line[k];
        }
#pragma GCC unroll 10
        for (int j = 0; j < N; j++) wall[j * AWAY[direction]] = line[j];
    }
}

// Gives each cell the smallest index in its group, by spreading labels until they settle.
void label_groups(const Boards& boards, Lanes* label) {
    for (int i = 0; i < CELLS; i++) label[i] = Lanes{} + int8_t(i);
    for (bool settled = false; !settled;) {
        Lanes changed = {};
        auto pull = [&](int to, int from) {
            Lanes lower = (boards.cell[to] == boards.cell[from]) & (label[from] < label[to]);
            label[to] = lower ? label[from] : label[to];
            changed |= lower;
        };
        for (int i = 1; i < CELLS; i++) {
            if (i >= N) pull(i, i - N);
            if (i % N > 0) pull(i, i - 1);
        }
        for (int i = CELLS - 2; i >= 0; i--) {
            if (i < CELLS - N) pull(i, i + N);
            if (i % N < N - 1) pull(i, i + 1);
        }
        settled = true;
        for (int lane = 0; lane < LANES; lane++) settled &= !changed[lane];
    }
}

int sum_of_squared_groups(const Boards& boards) {
    Lanes label[CELLS];
    label_groups(boards, label);
    uint8_t size[LANES][CELLS] = {};
    int sum = 0;
    for (int i = 0; i < CELLS; i++)
        for (int lane = 0; lane < LANES; lane++) sum += 2 * size[lane][label[i][lane]]++ + 1;
    return sum;
}

void draw_futures(Futures& futures, int turn) {
    for (int t = turn + 1; t < CELLS; t++)
        for (int lane = 0; lane < LANES; lane++) futures.rank[t][lane] = 1 + random_below(CELLS - t);
}

int roll_out(Boards boards, const Plan& plan, const Futures& futures, int turn) {
    for (int t = turn; t + 1 < CELLS; t++) {
        tilt(boards, plan.tilt[t]);
        place(boards, futures.rank[t + 1], flavour[t + 1]);
    }
    return sum_of_squared_groups(boards);
}

// The `lone` flavour lives along `wall`; the other two share the opposite wall, a corner each.
void follow_rule(Plan& plan, int turn, int lone, int wall, bool mirrored) {
    for (int t = turn; t + 1 < CELLS; t++) {
        int next = flavour[t + 1], sideways = (next == lone % 3 + 1) != mirrored ? 1 : 3;
        plan.tilt[t] = (wall + (next == lone ? 2 : flavour[t] == lone ? 0 : sideways)) % 4;
    }
}

// The first four variants are the plan itself under each possible tilt for this turn.
Plan make_variant(Plan plan, int turn, int index) {
    plan.total = 0;
    plan.tilt[turn] = (plan.tilt[turn] + index) % 4;
    if (index < 4) return plan;
    if (random_unit() < NEW_LAYOUT_RATE) {
        follow_rule(plan, turn + random_below(2), 1 + random_below(3), random_below(4), random_below(2));
        return plan;
    }
    for (int edits = 1 + random_below(MAX_EDITS); edits > 0; edits--) {
        int t = turn + 1 + random_below(std::min(EDIT_REACH, CELLS - 1 - turn));
        plan.tilt[t] = (plan.tilt[t] + 1 + random_below(3)) % 4;
    }
    return plan;
}

Plan race(const Boards& boards, const Plan& incumbent, int turn, double until) {
    static Futures futures[ENTRY_BATCHES];
    double begin = now_ms(), slice = (until - begin) / ROUNDS;
    if (slice <= 0) return incumbent;
    for (Futures& batch : futures) draw_futures(batch, turn);
    std::vector<Plan> plans;
    while (plans.size() < 4 || now_ms() < begin + slice) {
        plans.push_back(make_variant(incumbent, turn, plans.size()));
        for (const Futures& batch : futures) plans.back().total += roll_out(boards, plans.back(), batch, turn);
    }
    double entrants = plans.size();
    auto stronger = [](const Plan& a, const Plan& b) { return a.total > b.total; };
    for (int round = 1; round < ROUNDS; round++) {
        std::sort(plans.begin(), plans.end(), stronger);
        plans.resize(std::lround(2 * std::pow(entrants / 2, 1 - round / (ROUNDS - 1.0))));
        while (now_ms() < begin + (round + 1) * slice) {
            draw_futures(futures[0], turn);
            for (Plan& plan : plans) plan.total += roll_out(boards, plan, futures[0], turn);
        }
    }
    return *std::min_element(plans.begin(), plans.end(), stronger);
}

double turn_deadline(int turn) {
    double now = now_ms(), share = 1 - std::pow(1 - 1.0 / (CELLS - turn), 1 + TIME_SKEW);
    return now + (DEADLINE_MS - now) * share;
}

int main() {
    for (int& candy : flavour)
        if (std::scanf("%d", &candy) != 1) return 1;
    Boards boards = {};
    Plan plan = {};
    follow_rule(plan, 0, 1, FRONT, false);
    for (int turn = 0, rank; turn < CELLS && std::scanf("%d", &rank) == 1; turn++) {
        place(boards, Lanes{} + int8_t(rank), flavour[turn]);
        if (turn + 1 < CELLS) plan = race(boards, plan, turn, turn_deadline(turn));
        tilt(boards, plan.tilt[turn]);
        std::printf("%c\n", "FRBL"[plan.tilt[turn]]);
        std::fflush(stdout);
    }
}
// EVOLVE-BLOCK-END
