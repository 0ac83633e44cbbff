#include "unpacker/cpu/sort.h"

/* Clearing and summing this many bins takes as long as counting and moving one hit. */
enum {
    BINS_PER_HIT = 8
};

/* Orders the hits by one digit of their keys, which is below `bin_count`. */
__attribute__((always_inline)) static inline void
sort_by_digit(const struct kernels *kernels, const struct hit *restrict from,
              struct hit *restrict to, size_t count, unsigned shift, uint32_t mask,
              uint32_t *restrict bins, size_t bin_count)
{
    memset(bins, 0, bin_count * sizeof *bins);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        bins[from[i].key >> shift & mask]++;
    kernels->sum_up(bins, bin_count);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t hit; /* in one register, with the key in its lower half */
        memcpy(&hit, &from[i], sizeof hit);
        memcpy(&to[bins[(uint32_t)hit >> shift & mask]++], &hit, sizeof hit);
    }
}

static unsigned bits_per_pass(unsigned key_bits, unsigned passes)
{
    return (key_bits + passes - 1) / passes;
}

/* More passes move each hit more often, but need fewer bins. */
static unsigned cheapest_passes(size_t count, uint32_t key_limit, unsigned key_bits)
{
    unsigned best = 1;
    size_t best_cost = key_limit <= SORT_MAX_BINS ? BINS_PER_HIT * count + key_limit : SIZE_MAX;
    for (unsigned passes = 2; passes <= 4; passes++) {
        size_t bins = (size_t)1 << bits_per_pass(key_bits, passes);
        size_t cost = passes * (BINS_PER_HIT * count + bins);
        if (bins <= SORT_MAX_BINS && cost < best_cost) {
            best = passes;
            best_cost = cost;
        }
    }
    return best;
}

const struct hit *sort_hits(const struct kernels *kernels, struct hit *hits, struct hit *spare,
                            size_t count, uint32_t key_limit, struct sort_bins *bins)
{
    unsigned key_bits = 32 - (unsigned)__builtin_clz((key_limit - 1) | 1);
    unsigned passes = cheapest_passes(count, key_limit, key_bits);
    if (passes == 1) {
        sort_by_digit(kernels, hits, spare, count, 0, UINT32_MAX, bins->of, key_limit);
        return spare;
    }
    unsigned bits = bits_per_pass(key_bits, passes);
    for (unsigned shift = 0; shift < key_bits; shift += bits) {
        struct hit *sorted = spare;
        sort_by_digit(kernels, hits, sorted, count, shift, (1U << bits) - 1, bins->of,
                      (size_t)1 << bits);
        spare = hits;
        hits = sorted;
    }
    return hits;
}
