#include "unpacker/detectors/sts/cpu/sort.h"

#include <stdatomic.h>

enum {
    /* Clearing and summing this many bins takes as long as counting and moving one hit. */
    BINS_PER_HIT = 12,
    HITS_PER_CACHE_LINE = 64 / sizeof(struct hit),
    COUNTED_AT_ONCE = 8,
    MOVED_AT_ONCE = 4,
};

/* The part of a key that one pass goes by. It is below `bin_count`. */
struct digit {
    unsigned shift;
    uint32_t mask;
    size_t bin_count;
};

#define INLINED __attribute__((always_inline)) static inline

/* Bins of 16 bits leave more of the level 1 cache to the hits. `is_wide` is a constant wherever
 * this is inlined. Returns the bin's value before it is raised. */
INLINED size_t raise_bin(struct sort_bins *bins, bool is_wide, struct digit digit, uint32_t key)
{
    size_t bin = key >> digit.shift & digit.mask;
    return is_wide ? bins->wide[bin]++ : bins->narrow[bin]++;
}

/* The loops below go in groups: first the loads, then the stores whose addresses follow from them.
 * A processor does not always let a load pass a store whose address is still unknown: never with
 * the guard against Spectre v4, and on Xeons not in every run. Hit by hit, sorting then takes
 * three to five times as long. This keeps the compiler to that order. */
INLINED void keep_order(void)
{
    atomic_signal_fence(memory_order_seq_cst);
}

INLINED void count_hits(const struct hit *hits, size_t count, struct digit digit,
                        struct sort_bins *bins, bool is_wide)
{
    for (; count >= COUNTED_AT_ONCE; count -= COUNTED_AT_ONCE, hits += COUNTED_AT_ONCE) {
        uint32_t keys[COUNTED_AT_ONCE];
#pragma GCC unroll 8
        for (size_t i = 0; i < COUNTED_AT_ONCE; i++)
            keys[i] = hits[i].key;
        keep_order();
#pragma GCC unroll 8
        for (size_t i = 0; i < COUNTED_AT_ONCE; i++)
            raise_bin(bins, is_wide, digit, keys[i]);
    }
    for (size_t i = 0; i < count; i++)
        raise_bin(bins, is_wide, digit, hits[i].key);
}

INLINED void move_hits(const struct hit *from, struct hit *to, size_t count, struct digit digit,
                       struct sort_bins *bins, bool is_wide)
{
    for (; count >= MOVED_AT_ONCE; count -= MOVED_AT_ONCE, from += MOVED_AT_ONCE) {
        uint64_t hits[MOVED_AT_ONCE]; /* each in one register, with the key in its lower half */
        size_t places[MOVED_AT_ONCE];
#pragma GCC unroll 4
        for (size_t i = 0; i < MOVED_AT_ONCE; i++)
            memcpy(&hits[i], &from[i], sizeof *hits);
        keep_order();
#pragma GCC unroll 4
        for (size_t i = 0; i < MOVED_AT_ONCE; i++)
            places[i] = raise_bin(bins, is_wide, digit, (uint32_t)hits[i]);
        keep_order();
#pragma GCC unroll 4
        for (size_t i = 0; i < MOVED_AT_ONCE; i++) {
            /* No processor follows that many streams of stores on its own. */
            if (is_wide)
                __builtin_prefetch(&to[places[i] + HITS_PER_CACHE_LINE], 1);
            memcpy(&to[places[i]], &hits[i], sizeof *hits);
        }
    }
    for (size_t i = 0; i < count; i++)
        to[raise_bin(bins, is_wide, digit, from[i].key)] = from[i];
}

INLINED void sort_few_by_digit(const struct kernels *kernels, const struct hit *from,
                               struct hit *to, size_t count, struct digit digit,
                               struct sort_bins *bins)
{
    memset(bins->narrow, 0, digit.bin_count * sizeof *bins->narrow);
    count_hits(from, count, digit, bins, false);
    /* A store that misses the cache would hold up all those behind it. */
    for (size_t i = 0; i < count; i += HITS_PER_CACHE_LINE)
        __builtin_prefetch(&to[i], 1);
    kernels->sum_up(bins->narrow, digit.bin_count);
    move_hits(from, to, count, digit, bins, false);
}

static void sort_many_by_digit(const struct hit *from, struct hit *to, size_t count,
                               struct digit digit, struct sort_bins *bins)
{
    memset(bins->wide, 0, digit.bin_count * sizeof *bins->wide);
    count_hits(from, count, digit, bins, true);
    for (uint32_t bin = 0, before = 0; bin < digit.bin_count; bin++) {
        before += bins->wide[bin];
        bins->wide[bin] = before - bins->wide[bin];
    }
    move_hits(from, to, count, digit, bins, true);
}

INLINED void sort_by_digit(const struct kernels *kernels, const struct hit *from, struct hit *to,
                           size_t count, struct digit digit, struct sort_bins *bins)
{
    if (count <= UINT16_MAX)
        sort_few_by_digit(kernels, from, to, count, digit, bins);
    else
        sort_many_by_digit(from, to, count, digit, bins);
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
