// Usage: kernels SECONDS NAME...
// As kernels.c, for the loops that C++ containers and algorithms compile to.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <string>
#include <vector>

#define KERNEL extern "C" __attribute__((noinline))

namespace
{

constexpr uint32_t count = 1 << 21;
double seconds;
volatile long sink;

template <typename Work> void repeat(Work work)
{
    const clock_t end = clock() + static_cast<clock_t>(seconds * CLOCKS_PER_SEC);
    while (clock() < end)
        sink = work();
}

uint32_t successor(uint32_t value)
{
    return (value * 1664525U + 1013904223U) % count;
}

struct Node {
    Node *next;
    long key;
};

struct Branch {
    Branch *left;
    Branch *right;
    long key;
};

} // namespace

KERNEL long run_lookup(const std::vector<long> &large, const std::vector<uint32_t> &index)
{
    long sum = 0;
    for (size_t i = 0; i < count / 8; i++)
        sum += large[index[i]];
    return sum;
}

KERNEL long run_chains(const std::vector<Node *> &buckets, uint32_t key)
{
    long found = 0;
    for (int i = 0; i < 50000; i++, key = successor(key)) {
        const Node *node = buckets[key % buckets.size()];
        while (node && node->key != key)
            node = node->next;
        found += node != nullptr;
    }
    return found;
}

KERNEL long run_walkers(std::vector<Node *> &walkers)
{
    for (int round = 0; round < 20000; round++)
        for (Node *&walker : walkers)
            walker = walker->next;
    return walkers[0]->key;
}

KERNEL long run_tree(const Branch *root, uint32_t key)
{
    long depth = 0;
    for (int i = 0; i < 20000; i++, key = successor(key))
        for (const Branch *at = root; at; depth++)
            at = key < at->key ? at->left : at->right;
    return depth;
}

static void lookup()
{
    std::vector<long> large(4UL * count);   // lookup:large
    std::vector<uint32_t> index(count / 8); // lookup:index
    uint32_t at = 0;
    std::generate(index.begin(), index.end(), [&] { return 4 * (at = successor(at)); });
    repeat([&] { return run_lookup(large, index); });
}

static void chains()
{
    std::vector<Node> nodes(count);         // chains:nodes
    std::vector<Node *> buckets(count / 4); // chains:buckets
    for (uint32_t key = 0; key < count; key++) {
        nodes[key] = {buckets[key % buckets.size()], key};
        buckets[key % buckets.size()] = &nodes[key];
    }
    uint32_t key = 0;
    repeat([&] { return run_chains(buckets, key++); });
}

static void walkers()
{
    std::vector<Node> nodes(count); // walkers:nodes
    for (uint32_t i = 0; i < count; i++)
        nodes[i] = {&nodes[successor(i)], i};
    std::vector<Node *> walkers = {&nodes[1], &nodes[20], &nodes[300]}; // walkers:heads
    repeat([&] { return run_walkers(walkers); });
}

static void tree()
{
    std::vector<Branch> branches(count); // tree:branches
    for (uint32_t key = 1; key < count; key++) {
        const uint32_t reach = (key & -key) / 2;
        branches[key] = {reach ? &branches[key - reach] : nullptr, reach ? &branches[key + reach] : nullptr,
                         key};
    }
    uint32_t key = 0;
    repeat([&] { return run_tree(&branches[count / 2], key++); });
}

int main(int argc, char **argv)
{
    const struct {
        std::string name;
        void (*run)();
    } kernels[] = {{"lookup", lookup}, {"chains", chains}, {"walkers", walkers}, {"tree", tree}};
    seconds = argc > 1 ? std::strtod(argv[1], nullptr) : 0;
    for (int word = 2; word < argc; word++)
        for (const auto &kernel : kernels)
            if (kernel.name == argv[word])
                kernel.run();
}
