#ifndef TIME_LIMIT_MS
#define TIME_LIMIT_MS 5000
#endif
// Each graph is a few classes of alike vertices, with all edges or none within and between classes. The M graphs are
// picked from a random pool, each as far as possible from the others. A received graph is annealed onto every one of
// them, and then again, for longer, onto the likelier half.
// EVOLVE-BLOCK-START
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <numeric>
#include <queue>
#include <string>
#include <vector>

constexpr double GROWTH = 34.0;  // tune 15.0..60.0: vertices for each unit of noise
constexpr double LOW_NOISE_POWER = 0.62;  // tune 0.4..0.9: how soon a little noise costs vertices
constexpr double HIGH_NOISE_POWER = 1.6;  // tune 1.0..2.2: how fast they grow as the noise nears one half
constexpr double COUNT_POWER = 1.2;  // tune 0.6..2.0: how they grow with the logarithm of the number of graphs
constexpr double SYMMETRY = 0.6;  // tune 0.0..1.0: the weight of a graph's symmetries in its likelihood
constexpr double HEAT = 0.25;  // tune 0.05..1.0: of the annealing, in edges for the square root of a vertex
constexpr int POOL = 2500;  // tune 500..6000: graphs to pick from

constexpr double DEADLINE_MS = 0.9 * TIME_LIMIT_MS - 35, DESIGN_SHARE = 0.4;
constexpr int MOST = 100, CLASSES = 8, QUERIES = 100, MODEL_SIZE = 20;
using Row = std::array<int16_t, CLASSES>;

double now_ms() { return 1000.0 * std::clock() / CLOCKS_PER_SEC; }

uint32_t random_bits() {
    static uint64_t state = 16;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 32;
}

int random_below(int bound) { return uint64_t(random_bits()) * bound >> 32; }
double random_share() { return (random_bits() + 0.5) / 4294967296.0; }

struct Pattern {
    int classes;
    std::array<Row, CLASSES> joined{};
    int class_of(int vertex, int size) const { return vertex * classes / size; }
};

struct Graph {
    int size, edges = 0;
    std::vector<std::array<int16_t, MOST>> joined;

    Graph(int size, auto has_edge) : size(size), joined(size) {
        for (int i = 0; i < size; i++)
            for (int j = i + 1; j < size; j++) edges += joined[i][j] = joined[j][i] = has_edge(i, j);
    }
};

Graph drawn(const Pattern& pattern, int size) {
    return Graph(size, [&](int i, int j) { return pattern.joined[pattern.class_of(i, size)][pattern.class_of(j, size)]; });
}

// Returns the fewest differing pairs that it finds, over ways to put a graph's vertices into a pattern's classes.
int distance(const Graph& graph, const Pattern& pattern, int steps) {
    int size = graph.size, place[MOST], count[CLASSES] = {}, shared = 0, edges = 0;
    Row gain[MOST] = {};  // the edges that a vertex would share with the pattern in each class
    for (int v = 0; v < size; v++) count[place[v] = pattern.class_of(v, size)]++, std::swap(place[v], place[random_below(v + 1)]);
    for (int v = 0; v < size; v++) {
        for (int u = 0; u < size; u++)
            for (int c = 0; c < CLASSES; c++) gain[v][c] += graph.joined[v][u] * pattern.joined[place[u]][c];
        for (int c = 0; c < CLASSES; c++) edges += pattern.joined[place[v]][c] * (count[c] - (c == place[v]));
        shared += gain[v][place[v]];
    }
    int best = shared /= 2;
    double heat = HEAT * std::sqrt(size);
    for (int step = 0; step < steps; step++) {
        int v = random_below(size), u = random_below(size), a = place[v], b = place[u];
        if (a == b) continue;
        const Row &from = pattern.joined[a], &to = pattern.joined[b];
        int change = gain[v][b] - gain[v][a] + gain[u][a] - gain[u][b] + graph.joined[u][v] * (2 * from[b] - from[a] - to[b]);
        if (change < 0 && (change < -6 * heat || change < heat * (1 - 0.7 * step / steps) * std::log(random_share()))) continue;
        std::swap(place[v], place[u]);
        best = std::max(best, shared += change);
        Row moved;
        for (int c = 0; c < CLASSES; c++) moved[c] = to[c] - from[c];
        for (int w = 0; w < size; w++) {
            int16_t weight = graph.joined[v][w] - graph.joined[u][w];
            for (int c = 0; c < CLASSES; c++) gain[w][c] += weight * moved[c];
        }
    }
    return graph.edges + edges / 2 - 2 * best;
}

Pattern random_pattern(int size) {
    Pattern pattern{size <= 7 ? size : size <= 14 ? 4 + random_below(4) : 4 + random_below(2)};
    double density = random_share();
    for (int a = 0; a < pattern.classes; a++)
        for (int b = a; b < pattern.classes; b++) pattern.joined[a][b] = pattern.joined[b][a] = random_share() < density;
    return pattern;
}

// A pattern's distance to the chosen ones only falls, so it is brought up to date only when it seems the farthest.
std::vector<Pattern> design(int count, int size) {
    size = std::min(size, MODEL_SIZE);
    std::vector<Pattern> pool, chosen;
    std::vector<size_t> compared;
    std::priority_queue<std::pair<int, int>> farthest;
    for (int i = 0; i < std::max(POOL * std::min(TIME_LIMIT_MS / 5000.0, 1.0), 3.0 * count); i++)
        pool.push_back(random_pattern(size)), compared.push_back(0), farthest.emplace(size * size, i);
    while (int(chosen.size()) < count) {
        auto [nearest, i] = farthest.top();
        farthest.pop();
        Graph graph = drawn(pool[i], size);
        bool is_hurried = now_ms() > DESIGN_SHARE * DEADLINE_MS, is_new = compared[i] < chosen.size();
        while (!is_hurried && compared[i] < chosen.size() && nearest >= farthest.top().first) {
            const Pattern& other = chosen[compared[i]++];
            if (std::abs(drawn(other, size).edges - graph.edges) < nearest) nearest = std::min(nearest, distance(graph, other, 40 * size));
        }
        if (is_new && !is_hurried) farthest.emplace(nearest, i);
        else chosen.push_back(pool[i]);
    }
    return chosen;
}

// Counts only the symmetries that exchange alike vertices.
double log_symmetries(const Graph& graph) {
    double sum = 0;
    for (int v = 0; v < graph.size; v++) {
        int twins = 1;
        for (int u = 0; u < v; u++) {
            bool is_twin = true;
            for (int w = 0; w < graph.size && is_twin; w++) is_twin = w == u || w == v || graph.joined[u][w] == graph.joined[v][w];
            twins += is_twin;
        }
        sum += std::log(twins);
    }
    return sum;
}

int main() {
    int count;
    double noise;
    std::scanf("%d %lf", &count, &noise);
    int least = count <= 11 ? 4 : count <= 34 ? 5 : 6;  // so many graphs differ on 4 and on 5 vertices
    double need = std::pow(noise, LOW_NOISE_POWER) / std::pow(1 - 2 * noise, HIGH_NOISE_POWER);
    int size = std::clamp<int>(2.3 + 0.85 * std::log(count) + GROWTH * need * std::pow(std::log(count) / 3.9, COUNT_POWER), least, MOST);
    std::vector<Pattern> patterns = design(count, size);
    std::vector<double> prior;
    std::printf("%d\n", size);
    for (const Pattern& pattern : patterns) {
        Graph graph = drawn(pattern, size);
        std::string text;
        for (int i = 0; i < size; i++)
            for (int j = i + 1; j < size; j++) text += char('0' + graph.joined[i][j]);
        std::puts(text.c_str());
        prior.push_back(SYMMETRY * log_symmetries(graph));
    }
    double cost = std::log((1 - noise) / (noise + 1e-9)), effort = 0.004 * TIME_LIMIT_MS * size;
    for (int query = 0; query < QUERIES; query++) {
        static char text[MOST * MOST];
        std::fflush(stdout), std::scanf("%s", text);
        const char* digit = text;
        Graph graph(size, [&](int, int) { return *digit++ == '1'; });
        double began = now_ms(), allowed = (DEADLINE_MS - began) / (QUERIES - query);
        std::vector<int> order(count);
        std::vector<double> merit(count, -1e9);
        std::iota(order.begin(), order.end(), 0);
        for (int kept = count; kept > 1; kept = (kept + 1) / 2) {
            for (int k = 0; k < kept && now_ms() < began + 1.5 * allowed && now_ms() < DEADLINE_MS; k++) {
                int i = order[k], steps = effort * std::pow(1.0 * count / kept, 0.7);
                merit[i] = std::max(merit[i], prior[i] - cost * distance(graph, patterns[i], steps));
            }
            std::ranges::sort(order, [&](int a, int b) { return merit[a] > merit[b]; });
        }
        effort = std::min(effort * std::clamp(allowed / (now_ms() - began + 1e-3), 0.5, 1.5), 12.0 * size * size);
        std::printf("%d\n", order[0]);
    }
}
// EVOLVE-BLOCK-END
