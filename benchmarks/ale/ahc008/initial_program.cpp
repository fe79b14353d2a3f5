#ifndef TIME_LIMIT_MS
#define TIME_LIMIT_MS 3000
#endif
// The people build blind lanes on both sides of a corridor, and close each lane once a pet is inside. Dogs follow
// people and stay out of the lanes, so they are caught in a passage along the top wall, with people at both its ends.
// Variants of this plan race through rollouts against simulated pets. Before the first turn they differ in their layout,
// and later in the room that they give up for a pet, in when they stop building, and in how long they wait for dogs.
// EVOLVE-BLOCK-START
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <vector>

constexpr int LANE_PITCH = 4;  // tune 3..6: columns from one wall to the next
constexpr int CORRIDOR = 16;  // tune 13..19: its row
constexpr int CELLS_PER_PET = 60;  // tune 20..120: the most room that is given up to catch a pet
constexpr int LAST_TURNS = 12;  // tune 2..60: in which any wall that raises the score is built
constexpr int LAST_BUILDING_TURN = 220;  // tune 120..260
constexpr int DOG_PATIENCE = 90;  // tune 35..130: turns of waiting for all the dogs at once
constexpr int ENTRANTS = 8;  // tune 2..24: plans in each race
constexpr int RACE_INTERVAL = 25;  // tune 10..100: turns from one race to the next
constexpr double FIRST_RACE_SHARE = 0.5;  // tune 0.1..0.9: of all the time
constexpr double HEAD_START = 100;  // tune 0.0..400.0: added to the current plan's total, so that a few lucky rollouts do not replace it

constexpr double DEADLINE_MS = 0.9 * TIME_LIMIT_MS - 40;  // the turns themselves take time, as does starting on a busy machine
constexpr int SIDE = 30, ROW = SIDE + 2, TURNS = 300, FAR = 9999, DOG = 4;
constexpr int STEP[4] = {-ROW, ROW, -1, 1}, NEXT_CLOCKWISE[4] = {1, -1, -ROW, ROW}, ANY_WAY = 15;
constexpr int WEST_END = ROW + 1, EAST_END = ROW + SIDE;
constexpr char MOVES[] = "UDLR", BLOCKS[] = "udlr";

double now_ms() { return 1000.0 * std::clock() / CLOCKS_PER_SEC; }

struct Random {
    uint64_t state;
    int below(uint64_t count) { return ((state = state * 6364136223846793005ULL + 1442695040888963407ULL) >> 32) * count >> 32; }
};

// A set of cells, with a word for each row and an empty word at each end.
struct Cells {
    uint32_t rows[ROW + 2] = {};

    Cells() = default;
    explicit Cells(int cell) { add(cell); }
    bool has(int cell) const { return rows[cell / ROW + 1] >> cell % ROW & 1; }
    void add(int cell) { rows[cell / ROW + 1] |= 1u << cell % ROW; }
    void remove(int cell) { rows[cell / ROW + 1] &= ~(1u << cell % ROW); }
    // Adds the open neighbours of its cells, and returns whether any was new.
    bool grow(const Cells& open) {
        uint32_t added[ROW], any = 0;
        for (int r = 1; r <= ROW; r++)
            any |= added[r - 1] = (rows[r] << 1 | rows[r] >> 1 | rows[r - 1] | rows[r + 1]) & open.rows[r] & ~rows[r];
        for (int r = 1; r <= ROW; r++) rows[r] |= added[r - 1];
        return any;
    }
};

struct Plan {
    int pitch = LANE_PITCH, corridor = CORRIDOR;
    int cells_per_pet = CELLS_PER_PET, last_building_turn = LAST_BUILDING_TURN, dog_patience = DOG_PATIENCE;
    std::vector<std::vector<int>> walls;
    std::vector<int> mouths;
    Cells planned;
    double total = 0;  // of its rollouts in a race

    void lay_out(bool has_dogs) {
        walls.clear(), mouths.clear(), planned = {};
        auto add = [&](int row, int column) { walls.back().push_back(row * ROW + column), planned.add(row * ROW + column); };
        for (int outwards : {-1, 1})
            for (int first = 1; first < SIDE; first += pitch) {
                int wall = first + pitch - 1, is_last = wall >= SIDE - 1;
                walls.emplace_back();
                mouths.push_back((corridor + outwards) * ROW + first);
                for (int column = first + 1; column < (is_last ? SIDE + 1 : wall); column++) add(corridor + outwards, column);
                if (is_last) break;
                for (int row = corridor + 2 * outwards; row > 2 * has_dogs && row <= SIDE; row += outwards) add(row, wall);
                int passage_end = wall + pitch >= SIDE - 1 ? SIDE - 1 : wall;
                for (int column = std::max(first, 2); has_dogs && outwards < 0 && column <= passage_end; column++) add(2, column);
            }
    }
};

struct Pet { int cell, kind, target = -1; };  // a dog's target is a person, and a cat's a cell
struct Person { int cell, wall = -1, passage_end = 0, goal = 0; char action; };
struct Region { Cells cells; int size = 0, pets = 0, people = 0, dogs = 0; };

struct Game {
    Cells open;
    std::vector<Pet> pets;
    std::vector<Person> people;
    Region room;  // that the people share
    int turn = 0, waited = 0;

    Region region_of(int start) const {
        Region region{Cells(start)};
        while (region.cells.grow(open)) {}
        for (uint32_t row : region.cells.rows) region.size += std::popcount(row);
        for (const Pet& pet : pets)
            if (region.cells.has(pet.cell)) region.pets++, region.dogs += pet.kind == DOG;
        for (const Person& person : people) region.people += region.cells.has(person.cell);
        return region;
    }

    // Returns a person's part of the room, after `cell` has been blocked. If the cell's open neighbours are still joined
    // through its corners, the room is still whole, and needs no search.
    Region room_without(int cell, const Person& person) const {
        int pieces = 0;
        for (int way = 0; way < 4; way++) {
            int side = cell + STEP[way], next = NEXT_CLOCKWISE[way];
            pieces += open.has(side) && !(open.has(side + next) && open.has(cell + next));
        }
        if (pieces > 1) return region_of(person.cell);
        Region rest = room;
        rest.cells.remove(cell), rest.size--;
        return rest;
    }

    void block(Person& person, int way, const Region& rest) {
        open.remove(person.cell + STEP[way]);
        person.action = BLOCKS[way];
        room = rest;
    }

    int distance(int from, int to) const {
        int steps = 0;
        for (Cells seen(from); !seen.has(to); steps++)
            if (!seen.grow(open)) return FAR;
        return steps;
    }

    // Returns a bit for each direction that leads nearer to the goal.
    unsigned ways_to(int goal, int from) const {
        unsigned ways = 0;
        for (Cells seen(goal); goal != from && open.has(goal);) {
            for (int way = 0; way < 4; way++) ways |= seen.has(from + STEP[way]) << way;
            if (ways || !seen.grow(open)) break;
        }
        return ways;
    }

    double score() const {
        double sum = 0;
        for (const Person& person : people) {
            Region region = region_of(person.cell);
            if (region.people == int(people.size())) return std::ldexp(region.size, -region.pets);
            sum += std::ldexp(region.size, -region.pets) / people.size();
        }
        return sum;
    }

    bool may_block(int cell) const {
        auto is_near = [&](int pet) { return pet == cell || std::abs(pet - cell) == 1 || std::abs(pet - cell) == ROW; };
        return open.has(cell) && !std::ranges::count(people, cell, &Person::cell) && std::ranges::none_of(pets, is_near, &Pet::cell);
    }

    // Blocks a cell beside a person, if that shuts in pets at a fair price and leaves all the people together.
    // While dogs are free, both ends of the passage must stay as near as they are.
    void catch_pets(Person& person, const Plan& plan, bool has_dogs) {
        auto to_the_ends = [&] { return has_dogs ? distance(person.cell, WEST_END) + distance(person.cell, EAST_END) : 0; };
        bool is_late = turn >= TURNS - LAST_TURNS;
        for (int way = 0; way < 4 && room.pets; way++) {
            int cell = person.cell + STEP[way];
            if (!may_block(cell)) continue;
            open.remove(cell);
            Region rest = room_without(cell, person);
            bool is_fair = rest.people == room.people && room.size - rest.size <= plan.cells_per_pet * (room.pets - rest.pets);
            int detour = is_fair ? to_the_ends() : 0;
            double new_score = is_late ? score() : 0;
            open.add(cell);
            if ((is_fair && detour <= to_the_ends()) || (is_late && new_score > 1.02 * score())) return block(person, way, rest);
        }
    }

    // Gives a person the nearest place from which to build a part of a wanted wall, and returns whether there is one.
    bool choose_site(Person& person, const Plan& plan, auto is_wanted) {
        struct Site { int place, cell, wall; };
        std::vector<Site> sites;
        for (int wall = 0; wall < int(plan.walls.size()); wall++)
            if (is_wanted(wall))
                for (int cell : plan.walls[wall])
                    for (int step : STEP)
                        if (room.cells.has(cell) && room.cells.has(cell + step) && !plan.planned.has(cell + step))
                            sites.push_back({cell + step, cell, wall});
        person.wall = -1;
        Cells seen(person.cell);
        for (int steps = 0, best = FAR; steps < best && !sites.empty(); steps++) {
            for (auto [place, cell, wall] : sites)
                if (int cost = seen.has(place) ? steps + 3 * !may_block(cell) : FAR; cost < best)
                    best = cost, person.goal = place, person.wall = wall;
            if (!seen.grow(open)) break;
        }
        return person.wall >= 0;
    }

    // A builder finishes one wall, and then takes the nearest that has nobody else.
    void build(Person& person, const Plan& plan) {
        auto is_own = [&](int wall) { return wall == person.wall; };
        auto is_free = [&](int wall) { return !std::ranges::count(people, wall, &Person::wall); };
        if (!choose_site(person, plan, is_own) && !choose_site(person, plan, is_free)) return;
        for (int way = 0; way < 4 && !plan.planned.has(person.cell); way++)
            if (int cell = person.cell + STEP[way]; plan.planned.has(cell) && may_block(cell)) {
                open.remove(cell);
                Region rest = room_without(cell, person);
                open.add(cell);
                if (rest.people == room.people) return block(person, way, rest);
            }
    }

    // Closes both ends of the passage if enough dogs are in it, and nobody else.
    void close_the_passage(int dogs_wanted) {
        auto west = std::ranges::find(people, WEST_END, &Person::cell), east = std::ranges::find(people, EAST_END, &Person::cell);
        if (std::max(west, east) == people.end() || !may_block(WEST_END + 1) || !may_block(EAST_END - 1)) return;
        open.remove(WEST_END + 1), open.remove(EAST_END - 1);
        Region inside = region_of(WEST_END + 2);
        if (inside.dogs >= dogs_wanted && !inside.people) west->action = 'r', east->action = 'l', room = region_of(WEST_END);
        else open.add(WEST_END + 1), open.add(EAST_END - 1);
    }

    // Returns a person's end of the passage, which at first is the one that has fewer people.
    int passage_end_of(Person& person) {
        if (person.passage_end) return person.passage_end;
        int west = std::ranges::count(people, WEST_END, &Person::passage_end), east = std::ranges::count(people, EAST_END, &Person::passage_end);
        return person.passage_end = west < east || (west == east && person.cell % ROW <= SIDE / 2) ? WEST_END : EAST_END;
    }

    // Returns the place in the corridor from which to close the nearest lane that has a pet, or else to wait by a free pet.
    int hunt(const Person& person, const Plan& plan) const {
        int index = &person - people.data();
        std::pair best{FAR, plan.corridor * ROW + 1 + int((2 * index + 1) * SIDE / (2 * people.size()))};
        for (int mouth : plan.mouths) {
            int post = plan.corridor * ROW + mouth % ROW, offset = FAR;
            if (!open.has(mouth) || !room.cells.has(post) || std::ranges::count(people, post, &Person::goal)) continue;
            for (const Pet& pet : pets)
                if (int across = pet.cell % ROW - mouth % ROW; across >= 0 && across < plan.pitch && room.cells.has(pet.cell))
                    offset = std::min(offset, (pet.cell / ROW - plan.corridor) * (mouth / ROW - plan.corridor) > 1 ? 0 : 12);
            if (offset < FAR) best = std::min(best, {std::abs(post % ROW - person.cell % ROW) + offset, post});
        }
        return best.second;
    }

    // Chooses and makes this turn's action for each person.
    void move_people(const Plan& plan) {
        for (Person& person : people) person.action = '.', person.goal = 0;
        if (room = region_of(people[0].cell); !room.pets) return;
        int overdue = waited - plan.dog_patience, dogs = !open.has(WEST_END + 1) || overdue > 25 ? 0 : room.dogs;
        if (dogs && waited) close_the_passage(overdue < 0 ? dogs : std::max(dogs - overdue / 8 - 1, 1));
        for (Person& person : people) {
            if (person.action == '.') catch_pets(person, plan, dogs);
            if (person.action == '.' && turn < plan.last_building_turn) build(person, plan);
        }
        waited += dogs && (turn >= plan.last_building_turn || std::ranges::max(people, {}, &Person::wall).wall < 0);
        for (Person& person : people) {
            if (!person.goal) person.goal = dogs ? passage_end_of(person) : hunt(person, plan);
            if (unsigned ways = person.action == '.' ? ways_to(person.goal, person.cell) : 0)
                person.action = MOVES[std::countr_zero(ways)], person.cell += STEP[std::countr_zero(ways)];
        }
    }

    // Moves a pet for one turn, by the rules of its kind.
    void simulate(Pet& pet, Random& random) const {
        auto step = [&](unsigned ways) {
            int way = random.below(4);
            while (!(ways >> way & 1) || !open.has(pet.cell + STEP[way])) way = random.below(4);
            pet.cell += STEP[way];
        };
        if (pet.kind < DOG) {
            for (int steps = 0; steps < pet.kind; steps++) step(ANY_WAY);
            return;
        }
        auto goal = [&] { return pet.kind == DOG ? people[pet.target].cell : pet.target; };
        for (int tries = 0; tries < 30 && (pet.target < 0 || goal() == pet.cell || !room.cells.has(goal())); tries++)
            pet.target = random.below(pet.kind == DOG ? people.size() : ROW * ROW);
        if (unsigned ways = ways_to(goal(), pet.cell)) step(ways);
        bool has_met = goal() == pet.cell;
        step(ANY_WAY);
        if (has_met || goal() == pet.cell) pet.target = -1;
    }
};

double roll_out(Game game, const Plan& plan, Random random) {
    for (; game.turn < TURNS && game.room.pets; game.turn++) {
        game.move_people(plan);
        for (Pet& pet : game.pets)
            if (game.room.cells.has(pet.cell)) game.simulate(pet, random);
    }
    return game.score();
}

Plan make_variant(Plan plan, const Game& game, int number, Random& random) {
    if (!game.turn) plan.pitch = 3 + number % 4, plan.corridor += random.below(5) - 2, plan.lay_out(game.room.dogs);
    else if (number % 3 == 0 && game.room.dogs) plan.dog_patience = game.waited + random.below(80);
    else if (number % 2) plan.last_building_turn = game.turn + random.below(TURNS - game.turn);
    else plan.cells_per_pet = 20 + random.below(100);
    return plan;
}

// All plans meet the same random futures, and the weaker half drops out after each round.
Plan race(const Game& game, const Plan& incumbent, Random& random, double until) {
    std::vector<Plan> plans{incumbent};
    while (plans.size() < ENTRANTS) plans.push_back(make_variant(incumbent, game, plans.size(), random));
    for (Plan& plan : plans) plan.total = 0;
    plans[0].total = HEAD_START;
    for (int rounds = std::bit_width(plans.size() - 1); rounds; rounds--) {
        for (double end = now_ms() + (until - now_ms()) / rounds; now_ms() < end;) {
            Random future{uint64_t(random.below(1 << 30))};
            std::vector<double> scores;
            while (scores.size() < plans.size() && now_ms() < until) scores.push_back(roll_out(game, plans[scores.size()], future));
            if (scores.size() < plans.size()) break;  // the time ran out before every plan had met this future
            for (size_t i = 0; i < plans.size(); i++) plans[i].total += scores[i];
        }
        std::ranges::stable_sort(plans, std::greater(), &Plan::total);
        plans.resize((plans.size() + 1) / 2);
    }
    return plans[0];
}

int main() {
    Game game;
    int count, row, column, kind;
    for (std::scanf("%d", &count); count--; game.pets.push_back({row * ROW + column, kind})) std::scanf("%d %d %d", &row, &column, &kind);
    for (std::scanf("%d", &count); count--; game.people.push_back({row * ROW + column})) std::scanf("%d %d", &row, &column);
    for (row = 1; row <= SIDE; row++)
        for (column = 1; column <= SIDE; column++) game.open.add(row * ROW + column);
    game.room = game.region_of(WEST_END);
    Plan plan;
    plan.lay_out(game.room.dogs);
    for (Random random{8}; game.turn < TURNS; game.turn++) {
        double share = game.turn ? std::min(1.0, double(RACE_INTERVAL) / (TURNS - game.turn)) : FIRST_RACE_SHARE;
        if (game.turn % RACE_INTERVAL == 0 && game.room.pets) plan = race(game, plan, random, now_ms() + share * (DEADLINE_MS - now_ms()));
        game.move_people(plan);
        for (const Person& person : game.people) std::putchar(person.action);
        std::puts(""), std::fflush(stdout);
        for (Pet& pet : game.pets) {
            char steps[8];
            std::scanf("%7s", steps);
            for (char* step = steps; *step; step++)
                for (int way = 0; way < 4; way++) pet.cell += (*step == MOVES[way]) * STEP[way];
        }
    }
}
// EVOLVE-BLOCK-END
