#include "unpacker/cpu/sort.h"

enum {
    /* Clearing and summing this many bins takes as long as counting and moving one hit. */
    BINS_PER_HIT = 12,
    HITS_PER_CACHE_LINE = 64 / sizeof(struct hit),
};

/* The part of a key that one pass goes by. It is below `bin_count`. */
struct digit {
    unsigned shift;
    uint32_t mask;
    size_t bin_count;
};

#define INLINED __attribute__((always_inline)) static inline

/* Bins of 16 bits leave more of the level 1 cache to the hits. */
INLINED void sort_few_by_digit(const struct kernels *kernels, const struct hit *restrict from,
                               struct hit *restrict to, size_t count, struct digit digit,
                               uint16_t *restrict bins)
{
    memset(bins, 0, digit.bin_count * sizeof *bins);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        bins[from[i].key >> digit.shift & digit.mask]++;
    /* A store that misses the cache would hold up all those behind it. */
    for (size_t i = 0; i < count; i += HITS_PER_CACHE_LINE)
        __builtin_prefetch(&to[i], 1);
    kernels->sum_up(bins, digit.bin_count);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        uint64_t hit; /* in one register, with the key in its lower half */
        memcpy(&hit, &from[i], sizeof hit);
        memcpy(&to[bins[(uint32_t)hit >> digit.shift & digit.mask]++], &hit, sizeof hit);
    }
}

static void sort_many_by_digit(const struct hit *restrict from, struct hit *restrict to,
                               size_t count, struct digit digit, uint32_t *restrict bins)
{
    memset(bins, 0, digit.bin_count * sizeof *bins);
    for (size_t i = 0; i < count; i++)
        bins[from[i].key >> digit.shift & digit.mask]++;
    for (uint32_t bin = 0, before = 0; bin < digit.bin_count; bin++) {
        before += bins[bin];
        bins[bin] = before - bins[bin];
    }
    for (size_t i = 0; i < count; i++) {
        struct hit *place = &to[bins[from[i].key >> digit.shift & digit.mask]++];
        /* No processor follows that many streams of stores on its own. */
        __builtin_prefetch(place + HITS_PER_CACHE_LINE, 1);
        *place = from[i];
    }
}

INLINED void sort_by_digit(const struct kernels *kernels, const struct hit *from, struct hit *to,
                           size_t count, struct digit digit, struct sort_bins *bins)
{
    if (count <= UINT16_MAX)
        sort_few_by_digit(kernels, from, to, count, digit, bins->narrow);
    else
        sort_many_by_digit(from, to, count, digit, bins->wide);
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
        sort_by_digit(kernels, hits, spare, count, (struct digit){0, UINT32_MAX, key_limit}, bins);
        return spare;
    }
    unsigned bits = bits_per_pass(key_bits, passes);
    for (unsigned shift = 0; shift < key_bits; shift += bits) {
        struct hit *sorted = spare;
        sort_by_digit(kernels, hits, sorted, count,
                      (struct digit){shift, (1U << bits) - 1, (size_t)1 << bits}, bins);
        spare = hits;
        hits = sorted;
    }
    return hits;
}
