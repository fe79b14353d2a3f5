#ifndef TIME_LIMIT_MS
#define TIME_LIMIT_MS 2000
#endif
// Keeps a normal belief about the weights, by expectation propagation. Each weighing is chosen so that its result is
// in doubt and tells much: at first about every item, and later about the groups. The groups are annealed for the least
// expected variance, which counts what is still unknown.
// EVOLVE-BLOCK-START
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <vector>

constexpr double SURVEY_SHARE = 0.55;  // tune 0.2..0.9: of the weighings, made before there are groups
constexpr double DOUBT = 0.5;  // tune 0.1..3.0: how much a weighing is penalised for a result that can be foreseen
constexpr double ANNEAL_SHARE = 0.3;  // tune 0.05..0.6: of the time, for the first groups
constexpr double REGROUP_SHARE = 0.5;  // tune 0.1..0.9: of a later weighing's time, for improving the groups
constexpr double START_HEAT = 0.01;  // tune 0.0005..0.2: for the first groups, in squared mean weights
constexpr double LATER_HEAT = 0.1;  // tune 0.005..1.0: afterwards, as a share of a group's expected squared error
constexpr int REVISITS = 3;  // tune 0..10: earlier weighings that are judged again after each new one

constexpr double DEADLINE_MS = 0.93 * TIME_LIMIT_MS - 25, EXCHANGE_MS = 0.03, ROUNDING = 1e-11;
constexpr int MOST = 104;
using Vector = std::array<double, MOST>;
using Signs = std::array<int8_t, MOST>;

double now_ms() { return 1000.0 * std::clock() / CLOCKS_PER_SEC; }

uint32_t random_bits() {
    static uint64_t state = 25;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 32;
}

int random_below(int bound) { return uint64_t(random_bits()) * bound >> 32; }
double random_share() { return (random_bits() + 0.5) / 4294967296.0; }

int items, groups, weighings, group_of[MOST];
Vector mean, covariance[MOST];  // in units of the mean weight

// What is known of one signed sum of weights, and the normal factor that stands in for that.
struct Fact {
    Signs signs;
    bool is_prior;  // the sum is one weight, which is exponential; any other sum is only known to be positive
    double precision, shift;
};
std::vector<Fact> facts;

Vector covariance_with(const Signs& signs) {
    Vector result{};
    for (int i = 0; i < items; i++)
        if (signs[i])
            for (int j = 0; j < items; j++) result[j] += signs[i] * covariance[i][j];
    return result;
}

double sum_of(const Signs& signs, const Vector& values) {
    double sum = 0;
    for (int i = 0; i < items; i++) sum += signs[i] * values[i];
    return sum;
}

void absorb(Fact& fact) {
    Vector along = covariance_with(fact.signs);
    double m = sum_of(fact.signs, mean), v = sum_of(fact.signs, along);
    if (v < ROUNDING || 1 / v < 1.02 * fact.precision) return;  // little but this fact bears on its sum
    double rest_v = 1 / (1 / v - fact.precision), rest_m = rest_v * (m / v - fact.shift);
    double centre = rest_m - fact.is_prior * rest_v, spread = std::sqrt(rest_v + ROUNDING);
    double z = std::max(centre / spread, -25.0);
    double pull = 0.7978845608028654 * std::exp(-z * z / 2) / std::erfc(-z / M_SQRT2);
    double new_m = z * spread + rest_v / spread * pull;
    double new_v = rest_v * (1 - rest_v / (spread * spread) * pull * (pull + z));
    fact.precision = 1 / new_v - 1 / rest_v, fact.shift = new_m / new_v - rest_m / rest_v;
    for (int i = 0; i < items; i++) {
        mean[i] += along[i] * (new_m - m) / v;
        double factor = along[i] * (v - new_v) / (v * v);
        for (int j = 0; j < items; j++) covariance[i][j] -= factor * along[j];
    }
}

// Returns for each item its covariance with each group's excess over the average, or with each item if there are none.
std::vector<Vector> relevance(bool grouped) {
    std::vector<Vector> result(covariance, covariance + items);
    for (int i = 0; i < items; i++) {
        double total = 0;
        if (grouped) result[i] = {};
        for (int j = 0; j < items; j++) total += covariance[i][j], result[i][group_of[j]] += grouped * covariance[i][j];
        if (grouped)
            for (int g = 0; g < groups; g++) result[i][g] -= total / groups;
    }
    return result;
}

// Climbs on the logarithm of the variance that a weighing would remove, by changing up to three items at a time.
Signs choose_weighing(bool grouped, double until) {
    std::vector<Vector> effect = relevance(grouped);
    int targets = grouped ? groups : items, left = random_below(groups), right = (left + 1 + random_below(groups - 1)) % groups;
    Signs signs{};
    for (int i = 0; i < items; i++)
        signs[i] = grouped ? (group_of[i] == left) - (group_of[i] == right) : random_below(3) - 1;
    Vector along = covariance_with(signs), told{};
    for (int i = 0; i < items; i++)
        for (int t = 0; t < targets; t++) told[t] += signs[i] * effect[i][t];
    double m = sum_of(signs, mean), v = sum_of(signs, along), merit = -1e300;
    for (int attempt = 0; attempt % 256 || now_ms() < until; attempt++) {
        int count = 1 + random_below(3), item[3], step[3];
        double new_m = m, new_v = v, size = 1e-300;
        for (int k = 0; k < count; k++) {
            item[k] = k ? (item[k - 1] + 1 + random_below(items / 2 - 1)) % items : random_below(items);
            step[k] = (signs[item[k]] + 2 + random_below(2)) % 3 - 1 - signs[item[k]];
            new_m += step[k] * mean[item[k]];
        }
        if (new_m * new_m > 1.5 * m * m + v / DOUBT) continue;
        Vector new_told = told;
        for (int k = 0; k < count; k++) {
            new_v += 2 * step[k] * along[item[k]];
            for (int l = 0; l < count; l++) new_v += step[k] * step[l] * covariance[item[k]][item[l]];
            for (int t = 0; t < targets; t++) new_told[t] += step[k] * effect[item[k]][t];
        }
        for (int t = 0; t < targets; t++) size += new_told[t] * new_told[t];
        double new_merit = std::log(size / (new_v + ROUNDING)) - DOUBT * new_m * new_m / (new_v + ROUNDING);
        if (!(new_merit > merit)) continue;
        merit = new_merit, m = new_m, v = new_v, told = new_told;
        for (int k = 0; k < count; k++) {
            signs[item[k]] += step[k];
            for (int j = 0; j < items; j++) along[j] += step[k] * covariance[item[k]][j];
        }
    }
    return signs;
}

// Two groups exchange up to two items each. With no `first_heat`, the heat follows the present error.
void regroup(double until, double first_heat) {
    std::vector<Vector> moment(items), with_group(groups, Vector{});
    std::vector<std::vector<int>> members(groups);
    double error = 0, heat = 0, began = now_ms();
    for (int i = 0; i < items; i++) {
        members[group_of[i]].push_back(i);
        for (int j = 0; j < items; j++) {
            with_group[group_of[i]][j] += moment[i][j] = covariance[i][j] + mean[i] * mean[j];
            error += moment[i][j] * ((group_of[i] == group_of[j]) - 1.0 / groups);
        }
    }
    for (int attempt = 0;; attempt++) {
        if (attempt % 512 == 0) {
            double progress = (now_ms() - began) / (until - began);
            if (!(until > began && progress < 1)) return;
            heat = first_heat ? first_heat * std::pow(1e-6, progress) : LATER_HEAT * error / groups * (1 - progress);
        }
        int side[2] = {random_below(groups)}, item[4], sign[4], count = 0;
        side[1] = (side[0] + 1 + random_below(groups - 1)) % groups;
        for (int s = 0; s < 2; s++) {
            std::vector<int>& own = members[side[s]];
            for (int k = 0, taken = std::min<int>(random_below(3), own.size()); k < taken; k++) {
                std::swap(own[k], own[k + random_below(own.size() - k)]);
                item[count] = own[k], sign[count++] = 1 - 2 * s;
            }
        }
        double change = 0;
        for (int k = 0; k < count; k++) {
            change += 2 * sign[k] * (with_group[side[1]][item[k]] - with_group[side[0]][item[k]]);
            for (int l = 0; l < count; l++) change += 2 * sign[k] * sign[l] * moment[item[k]][item[l]];
        }
        if (change > 10 * heat || change > -heat * std::log(random_share())) continue;
        error += change;
        for (int k = 0; k < count; k++) {
            int from = side[sign[k] < 0], to = group_of[item[k]] = side[sign[k] > 0];
            std::erase(members[from], item[k]);
            members[to].push_back(item[k]);
            for (int j = 0; j < items; j++) with_group[from][j] -= moment[item[k]][j], with_group[to][j] += moment[item[k]][j];
        }
    }
}

// Returns the signs turned so that their sum is not negative.
Signs weigh(Signs signs) {
    if (!std::ranges::count(signs, 1) || !std::ranges::count(signs, -1)) signs = {1, -1};
    std::printf("%d %d", int(std::ranges::count(signs, 1)), int(std::ranges::count(signs, -1)));
    for (int pan : {1, -1})
        for (int i = 0; i < items; i++)
            if (signs[i] == pan) std::printf(" %d", i);
    std::puts(""), std::fflush(stdout);
    char answer;
    std::scanf(" %c", &answer);
    for (int8_t& sign : signs) sign *= answer == '<' ? -1 : 1;
    return signs;
}

int main() {
    std::scanf("%d %d %d", &items, &groups, &weighings);
    for (int i = 0; i < items; i++) {
        mean[i] = covariance[i][i] = 1, group_of[i] = i % groups;
        facts.push_back({{}, true, 1, 1}), facts[i].signs[i] = 1;
    }
    int surveyed = SURVEY_SHARE * weighings;
    for (int done = 0; done < weighings; done++) {
        int left = weighings - done;
        double spare = DEADLINE_MS - now_ms() - EXCHANGE_MS * left;
        if (done == surveyed) regroup(now_ms() + ANNEAL_SHARE * spare / (1 - SURVEY_SHARE * (1 - ANNEAL_SHARE)), START_HEAT);
        spare = DEADLINE_MS * (done < surveyed ? 1 - ANNEAL_SHARE : 1) - now_ms() - EXCHANGE_MS * left;
        if (spare < 0) {
            weigh({});
            continue;
        }
        double slice = std::max(spare / (left + 10), 0.05), until = now_ms() + slice;
        if (done > surveyed) regroup(now_ms() + REGROUP_SHARE * slice, 0);
        facts.push_back({weigh(choose_weighing(done >= surveyed, until)), false, 0, 0});
        absorb(facts.back());
        absorb(facts[done % items]);
        for (int k = 0; k < REVISITS; k++) absorb(facts[facts.size() - 1 - random_below(std::min<int>(facts.size(), 4 * items))]);
    }
    regroup(DEADLINE_MS, 0);
    for (int i = 0; i < items; i++) std::printf("%d%c", group_of[i], i + 1 < items ? ' ' : '\n');
}
// EVOLVE-BLOCK-END
