// The people build blind lanes on both sides of a corridor, and close each lane once a pet is inside. Dogs follow
// people and stay out of the lanes, so they are caught in a passage along the top wall, with people at both its ends.
// EVOLVE-BLOCK-START
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

constexpr int LANE_PITCH = 3;  // tune 3..6: columns from one wall to the next
constexpr int CORRIDOR = 16;  // tune 13..19: its row
constexpr int CELLS_PER_PET = 45;  // tune 20..120: the most room that is given up to catch a pet
constexpr int LAST_TURNS = 12;  // tune 2..60: in which any wall that raises the score is built
constexpr int LAST_BUILDING_TURN = 190;  // tune 120..240
constexpr int DOG_PATIENCE = 65;  // tune 35..110: turns of waiting for all the dogs at once

constexpr int SIDE = 30, ROW = SIDE + 2, CELLS = ROW * ROW, TURNS = 300, FAR = 9999, DOG = 4;
constexpr int STEP[4] = {-ROW, ROW, -1, 1}, WEST_END = ROW + 1, EAST_END = ROW + SIDE;
constexpr char MOVES[] = "UDLR", BLOCKS[] = "udlr";
using Distances = std::array<int, CELLS>;

bool blocked[CELLS], planned[CELLS];
std::vector<int> pets, kinds, people, mouths;
std::vector<std::vector<int>> walls;
std::string actions;

Distances distances_from(int start) {
    Distances distance;
    distance.fill(FAR);
    std::vector<int> queue{start};
    distance[start] = 0;
    for (size_t at = 0; at < queue.size(); at++)
        for (int step : STEP)
            if (int cell = queue[at] + step; !blocked[cell] && distance[cell] == FAR)
                distance[cell] = distance[queue[at]] + 1, queue.push_back(cell);
    return distance;
}

struct Region {
    int cells = 0, pets = 0, people = 0, dogs = 0;
};

Region region_of(int start) {
    Distances distance = distances_from(start);
    Region region{int(CELLS - std::ranges::count(distance, FAR))};
    for (size_t i = 0; i < pets.size(); i++)
        if (distance[pets[i]] < FAR) region.pets++, region.dogs += kinds[i] == DOG;
    for (int person : people) region.people += distance[person] < FAR;
    return region;
}

double score() {
    double sum = 0;
    for (int person : people) {
        Region region = region_of(person);
        if (region.people == int(people.size())) return std::ldexp(region.cells, -region.pets);
        sum += std::ldexp(region.cells, -region.pets) / people.size();
    }
    return sum;
}

bool may_block(int cell) {
    auto is_near = [&](int pet) { return pet == cell || std::abs(pet - cell) == 1 || std::abs(pet - cell) == ROW; };
    return !blocked[cell] && !std::ranges::count(people, cell) && std::ranges::none_of(pets, is_near);
}

void plan_walls(bool has_dogs) {
    auto add = [](int row, int column) { walls.back().push_back(row * ROW + column), planned[row * ROW + column] = true; };
    for (int outwards : {-1, 1})
        for (int first = 1; first < SIDE; first += LANE_PITCH) {
            int wall = first + LANE_PITCH - 1, is_last = wall >= SIDE - 1;
            walls.emplace_back();
            mouths.push_back((CORRIDOR + outwards) * ROW + first);
            for (int column = first + 1; column < (is_last ? SIDE + 1 : wall); column++) add(CORRIDOR + outwards, column);
            if (is_last) break;
            for (int row = CORRIDOR + 2 * outwards; row > 2 * has_dogs && row <= SIDE; row += outwards) add(row, wall);
            for (int column = wall - LANE_PITCH + 1; has_dogs && outwards < 0 && column <= wall; column++)
                if (column > 1) add(2, column);
            for (int column = wall + 1; has_dogs && outwards < 0 && wall + LANE_PITCH >= SIDE - 1 && column < SIDE; column++) add(2, column);
        }
}

// Blocks a cell beside a person, if that shuts in pets at a fair price and leaves all the people together.
// While dogs are free, both ends of the passage must stay as near as they are.
void catch_pets(int i, bool has_dogs, bool is_late) {
    auto to_the_ends = [&] { return distances_from(people[i])[WEST_END] + distances_from(people[i])[EAST_END]; };
    int detour = has_dogs ? to_the_ends() : 0;
    Region before = region_of(people[i]);
    double old_score = is_late ? score() : 0;
    for (int way = 0; way < 4 && before.pets; way++) {
        int cell = people[i] + STEP[way];
        if (!may_block(cell)) continue;
        blocked[cell] = true;
        Region after = region_of(people[i]);
        bool is_fair = after.people == before.people && before.cells - after.cells <= CELLS_PER_PET * (before.pets - after.pets);
        is_fair = is_fair && !(has_dogs && to_the_ends() > detour);
        if (is_fair || (is_late && score() > 1.02 * old_score)) return void(actions[i] = BLOCKS[way]);
        blocked[cell] = false;
    }
}

// Returns the nearest place from which to build a part of a wall and its distance, which is FAR if there is none.
std::pair<int, int> site_for(const std::vector<int>& wall, const Distances& distance) {
    std::pair best{FAR, 0};
    for (int cell : wall)
        for (int step : STEP)
            if (int site = cell + step; !blocked[cell] && distance[cell] < FAR && !planned[site] && distance[site] < FAR)
                best = std::min(best, {distance[site] + 3 * !may_block(cell), site});
    return best;
}

// Returns where a builder should go, or 0 if every wall that is left has somebody else.
int build(int i, std::vector<int>& wall_of) {
    Distances distance = distances_from(people[i]);
    if (wall_of[i] < 0 || site_for(walls[wall_of[i]], distance).first == FAR) {
        std::pair nearest{FAR, -1};
        for (int wall = 0; wall < int(walls.size()); wall++)
            if (!std::ranges::count(wall_of, wall)) nearest = std::min(nearest, {site_for(walls[wall], distance).first, wall});
        if ((wall_of[i] = nearest.second) < 0) return 0;
    }
    for (int way = 0; way < 4 && !planned[people[i]]; way++)
        if (int cell = people[i] + STEP[way]; planned[cell] && may_block(cell)) {
            int together = region_of(people[i]).people;
            blocked[cell] = true;
            if (region_of(people[i]).people == together) return actions[i] = BLOCKS[way], people[i];
            blocked[cell] = false;
        }
    return site_for(walls[wall_of[i]], distance).second;
}

// Closes both ends of the passage if enough dogs are in it, and nobody else.
void close_the_passage(int dogs_wanted) {
    int west = std::ranges::find(people, WEST_END) - people.begin(), east = std::ranges::find(people, EAST_END) - people.begin();
    if (std::max(west, east) == int(people.size()) || !may_block(WEST_END + 1) || !may_block(EAST_END - 1)) return;
    blocked[WEST_END + 1] = blocked[EAST_END - 1] = true;
    Region inside = region_of(WEST_END + 2);
    if (inside.dogs >= dogs_wanted && !inside.people) actions[west] = 'r', actions[east] = 'l';
    else blocked[WEST_END + 1] = blocked[EAST_END - 1] = false;
}

// Returns the place in the corridor from which to close the nearest lane that has a pet, or else to wait by a free pet.
int hunt(int i, std::vector<int>& taken) {
    Distances distance = distances_from(people[i]);
    std::pair best{FAR, CORRIDOR * ROW + 1 + int((2 * i + 1) * SIDE / (2 * people.size()))};
    for (int mouth : mouths) {
        int post = CORRIDOR * ROW + mouth % ROW, offset = FAR;
        if (blocked[mouth] || distance[post] == FAR || std::ranges::count(taken, post)) continue;
        for (int pet : pets)
            if (int across = pet % ROW - mouth % ROW; distance[pet] < FAR && across >= 0 && across < LANE_PITCH)
                offset = std::min(offset, (pet / ROW - CORRIDOR) * (mouth / ROW - CORRIDOR) > 1 ? 0 : 12);
        if (offset < FAR) best = std::min(best, {distance[post] + offset, post});
    }
    taken.push_back(best.second);
    return best.second;
}

void walk(int i, int goal) {
    Distances distance = distances_from(goal);
    for (int way = 0; way < 4 && actions[i] == '.'; way++)
        if (int cell = people[i] + STEP[way]; !blocked[cell] && distance[cell] < distance[people[i]])
            actions[i] = MOVES[way], people[i] = cell;
}

int main() {
    int count, row, column, kind;
    for (std::scanf("%d", &count); count--; pets.push_back(row * ROW + column), kinds.push_back(kind)) std::scanf("%d %d %d", &row, &column, &kind);
    for (std::scanf("%d", &count); count--; people.push_back(row * ROW + column)) std::scanf("%d %d", &row, &column);
    for (int cell = 0; cell < CELLS; cell++) blocked[cell] = cell / ROW % (SIDE + 1) == 0 || cell % ROW % (SIDE + 1) == 0;
    plan_walls(std::ranges::count(kinds, DOG));
    count = people.size();
    std::vector<int> wall_of(count, -1), end_of(count);
    for (int turn = 0, waited = 0; turn < TURNS; turn++) {
        actions.assign(count, '.');
        std::vector<int> goals(count), taken;
        int dogs = blocked[WEST_END + 1] || waited > DOG_PATIENCE + 25 ? 0 : region_of(people[0]).dogs;
        if (dogs && waited) close_the_passage(waited < DOG_PATIENCE ? dogs : std::max(dogs - (waited - DOG_PATIENCE) / 8 - 1, 1));
        for (int i = 0; i < count; i++) {
            if (actions[i] == '.') catch_pets(i, dogs, turn >= TURNS - LAST_TURNS);
            if (actions[i] == '.' && turn < LAST_BUILDING_TURN) goals[i] = build(i, wall_of);
        }
        bool is_built = turn >= LAST_BUILDING_TURN || std::ranges::max(wall_of) < 0;
        waited += dogs && is_built;
        for (int i = 0; i < count; i++) {
            if (!goals[i] && dogs && !end_of[i]) {
                int west = std::ranges::count(end_of, WEST_END), east = std::ranges::count(end_of, EAST_END);
                end_of[i] = west < east || (west == east && people[i] % ROW <= SIDE / 2) ? WEST_END : EAST_END;
            }
            walk(i, goals[i] ? goals[i] : dogs ? end_of[i] : hunt(i, taken));
        }
        std::puts(actions.c_str()), std::fflush(stdout);
        for (int& pet : pets) {
            char steps[8];
            std::scanf("%7s", steps);
            for (char* step = steps; *step; step++)
                for (int way = 0; way < 4; way++) pet += (*step == MOVES[way]) * STEP[way];
        }
    }
}
// EVOLVE-BLOCK-END
