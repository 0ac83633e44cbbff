#include "unpacker/pipeline/cell_sort.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

enum {
    LAST_CELL = CELL_COUNT - 1,
    KEY_BITS = 2 * DIGIT_BITS,
    AT_ONCE = 4,
    /* Digis count as ordered while their runs are this long on average. */
    SHORTEST_MEAN_RUN = 16,
    RUNS_ON_TRUST = 16,
    MOST_INSERTED = 16,
};

ALWAYS_INLINE uint32_t cell_at(const struct digi_array *digis, size_t index)
{
    if (digis->has_real_times) {
        double time = real_time_at(digis, index);
        return time < 0 ? 0 : time >= 0x1p32 ? LAST_CELL : 1 + ((uint32_t)time >> CELL_BITS);
    }
    uint64_t time = whole_time_at(digis, index);
    return time > UINT32_MAX ? LAST_CELL : 1 + (uint32_t)(time >> CELL_BITS);
}

/* The bits of the first time of a cell that is not open. From 0 up, doubles rise as their bits do.
 */
ALWAYS_INLINE uint64_t start_of(uint32_t cell, bool has_real_times)
{
    uint64_t start = (uint64_t)(cell - 1) << CELL_BITS;
    return has_real_times ? bits_of_real((double)(int64_t)start) : start;
}

/* Most decoders give their digis nearly in order, and each run of one cell can be a group as it is.
 * Returns false, and adds no group, as soon as the runs prove too short for that. */
static bool group_runs(struct cell_sorter *sorter, const struct digi_array *digis, size_t count,
                       uint32_t first)
{
    struct cell_group *groups = (struct cell_group *)sorter->groups.data + sorter->group_count;
    size_t runs = 0;
    for (size_t i = 0; i < count; i += groups[runs++].count) {
        if (runs > RUNS_ON_TRUST + i / SHORTEST_MEAN_RUN)
            return false;
        uint32_t cell = cell_at(digis, i);
        groups[runs] = (struct cell_group){cell, first + (uint32_t)i, 1};
        if (!is_open_cell(cell))
            groups[runs].count += (uint32_t)sorter->kernels->run_length(
                digis, i + 1, count, start_of(cell, digis->has_real_times),
                start_of(cell + 1, digis->has_real_times) - 1);
    }
    sorter->group_count += runs;
    return true;
}

/* A counting sort by cell. The size and the kind of time are constants where this is inlined. */
ALWAYS_INLINE void scatter(struct cell_sorter *sorter, const struct digi_array digis, size_t count,
                           char *sorted, uint32_t first)
{
    uint32_t *cell_of = sorter->items.data, *cells = sorter->cells, low = LAST_CELL, high = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t cell = cell_of[i] = cell_at(&digis, i);
        low = cell < low ? cell : low;
        high = cell > high ? cell : high;
        cells[cell]++;
        /* The scattered stores below would each wait for their line. */
        __builtin_prefetch(sorted + (first + i) * digis.size, 1);
    }
    struct cell_group *groups = (struct cell_group *)sorter->groups.data + sorter->group_count;
    size_t group_count = 0;
    for (uint32_t cell = low; cell <= high; cell++) {
        if (cells[cell] == 0)
            continue;
        groups[group_count] = (struct cell_group){cell, first, cells[cell]};
        cells[cell] = first;
        first += groups[group_count++].count;
    }
    for (size_t i = 0; i < count; i++)
        memcpy(sorted + cells[cell_of[i]]++ * digis.size, digis.data + i * digis.size, digis.size);
    for (size_t i = 0; i < group_count; i++)
        cells[groups[i].cell] = 0;
    sorter->group_count += group_count;
}

int group_by_cell(struct cell_sorter *sorter, const struct digi_array *digis, size_t count,
                  void *sorted, uint32_t first, struct error *error)
{
    size_t most_groups = sorter->group_count + count;
    if (buffer_reserve(&sorter->items, count * sizeof(uint32_t), error) < 0 ||
        buffer_reserve(&sorter->groups, most_groups * sizeof(struct cell_group), error) < 0)
        return -1;
#define SCATTER(size, real)                                                                        \
    scatter(sorter, (struct digi_array){digis->data, size, real}, count, sorted, first)
    if (group_runs(sorter, digis, count, first))
        memcpy((char *)sorted + first * digis->size, digis->data, count * digis->size);
    else if (digis->size == 16)
        digis->has_real_times ? SCATTER(16, true) : SCATTER(16, false);
    else
        digis->has_real_times ? SCATTER(24, true) : SCATTER(24, false);
#undef SCATTER
    return 0;
}

/* The keys of a window that is not open. Gives their number of bits. */
static unsigned choose_keys(const struct cell_window *window, bool has_real_times,
                            struct keying *keying)
{
    uint64_t start = start_of(window->first_cell, false);
    uint64_t span = start_of(window->last_cell + 1, false) - start;
    /* A real time can be rounded up to the window's end. */
    int span_bits = 64 - __builtin_clzll(has_real_times ? span : span - 1);
    int bits = has_real_times || span_bits > KEY_BITS ? KEY_BITS : span_bits;
    *keying = (struct keying){.base = start, .low_bits = (unsigned)bits / 2};
    if (has_real_times) {
        keying->rounder = ldexp(1, DBL_MANT_DIG - 1 + span_bits - bits);
        keying->base = bits_of_real((double)start + keying->rounder);
    } else {
        keying->shift = (unsigned)(span_bits - bits);
    }
    return (unsigned)bits;
}

/* Fetches the digis of the next window from memory, a cache line at a time, while one is sorted. */
struct fetcher {
    struct digi_array digis;
    const struct cell_group *group, *groups_end;
    const char *next, *end;
};

ALWAYS_INLINE void fetch_line(struct fetcher *fetcher)
{
    if (fetcher->next < fetcher->end) {
        __builtin_prefetch(fetcher->next, 0, 2);
        fetcher->next += 64;
    } else if (fetcher->group < fetcher->groups_end) {
        fetcher->next = fetcher->digis.data + fetcher->group->first * fetcher->digis.size;
        fetcher->end = fetcher->next + fetcher->group++->count * fetcher->digis.size;
    }
}

/* An item in one register, whose lowest 16 bits are the first digit of its key. */
ALWAYS_INLINE uint16_t digit_of(uint64_t item, size_t pass)
{
    return (uint16_t)(item >> 16 * pass);
}

/* These two go in groups, first the loads and then the stores whose addresses follow from them,
 * since a processor does not always let a load pass a store whose address is still unknown. */
ALWAYS_INLINE void count_digits(uint32_t *bins, size_t pass, const struct sort_item *from,
                                size_t count)
{
    uint64_t items[AT_ONCE];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(&items[i], &from[i], sizeof *items);
    atomic_signal_fence(memory_order_seq_cst);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        bins[digit_of(items[i], pass)]++;
}

ALWAYS_INLINE void move_items(uint32_t *bins, size_t pass, const struct sort_item *from,
                              struct sort_item *to, size_t count)
{
    uint64_t items[AT_ONCE];
    size_t places[AT_ONCE];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(&items[i], &from[i], sizeof *items);
    atomic_signal_fence(memory_order_seq_cst);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        places[i] = bins[digit_of(items[i], pass)]++;
    atomic_signal_fence(memory_order_seq_cst);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(&to[places[i]], &items[i], sizeof *items);
}

ALWAYS_INLINE void radix_pass(uint32_t *bins, size_t bin_count, size_t pass,
                              const struct sort_item *from, struct sort_item *to, size_t count,
                              struct fetcher *fetcher)
{
    size_t counted = 0;
    for (; count - counted >= AT_ONCE; counted += AT_ONCE)
        count_digits(bins, pass, from + counted, AT_ONCE);
    for (; counted < count; counted++)
        count_digits(bins, pass, from + counted, 1);
    uint32_t sum = 0;
#pragma GCC unroll 4
    for (size_t bin = 0; bin < bin_count; bin++) {
        uint32_t size = bins[bin];
        bins[bin] = sum;
        sum += size;
    }
    for (; count >= AT_ONCE; count -= AT_ONCE, from += AT_ONCE) {
        fetch_line(fetcher);
        move_items(bins, pass, from, to, AT_ONCE);
    }
    for (; count > 0; count--, from++)
        move_items(bins, pass, from, to, 1);
    memset(bins, 0, bin_count * sizeof *bins);
}

/* There is room for as many items behind these. */
static void radix_sort(struct cell_sorter *sorter, struct sort_item *items, size_t count,
                       unsigned low_bits, unsigned high_bits, struct fetcher fetcher)
{
    radix_pass(sorter->bins, (size_t)1 << low_bits, 0, items, items + count, count, &fetcher);
    radix_pass(sorter->bins, (size_t)1 << high_bits, 1, items + count, items, count, &fetcher);
}

static void insert_by_time(struct sort_item *items, size_t count, const struct digi_array *digis)
{
    for (size_t i = 1; i < count; i++) {
        struct sort_item item = items[i];
        size_t place = i;
        for (; place > 0 && compare_times(digis, items[place - 1].index, item.index) > 0; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* Sorts the items that have the key of the one at `place`. Returns the place of their last. */
static size_t sort_equal_keys(struct sort_item *items, size_t count, size_t place,
                              const struct digi_array *digis)
{
    size_t first = place, end = place;
    while (first > 0 && items[first - 1].key == items[place].key)
        first--;
    while (end < count && items[end].key == items[place].key)
        end++;
    if (end - first <= MOST_INSERTED)
        insert_by_time(items + first, end - first, digis);
    else
        sort_items_by_time(items + first, end - first, digis);
    return end - 1;
}

/* Equal keys are common, but mostly mean equal times. So this looks for times that fall. It
 * compares their bits, less the sign of a -0.0. */
static void mend_order(struct sort_item *items, size_t count, const struct digi_array *array)
{
    const struct digi_array digis = *array;
    uint64_t before = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t time = whole_time_at(&digis, items[i].index) << 1;
        if (__builtin_expect(time < before, 0)) {
            i = sort_equal_keys(items, count, i, array);
            time = whole_time_at(&digis, items[i].index) << 1;
        }
        before = time;
    }
}

static void sort_open_cell(struct sort_item *items, const struct digi_array *digis,
                           const struct cell_group *groups, size_t group_count)
{
    size_t count = 0;
    for (const struct cell_group *group = groups; group < groups + group_count; group++)
        for (uint32_t i = 0; i < group->count; i++)
            items[count++].index = group->first + i;
    sort_items_by_time(items, count, digis);
}

const struct sort_item *sort_window(struct cell_sorter *sorter, const struct digi_array *digis,
                                    const struct cell_window *window,
                                    const struct cell_group *groups, struct error *error)
{
    size_t count = window->digi_count;
    if (buffer_reserve(&sorter->items, 2 * count * sizeof(struct sort_item), error) < 0)
        return NULL;
    struct sort_item *items = sorter->items.data;
    groups += window->first_group;
    if (is_open_cell(window->first_cell)) {
        sort_open_cell(items, digis, groups, window->group_count);
        return items;
    }
    const struct cell_group *next = groups + window->group_count;
    struct keying keying;
    unsigned bits = choose_keys(window, digis->has_real_times, &keying);
    sorter->kernels->make_items(items, digis, groups, window->group_count, keying);
    radix_sort(
        sorter, items, count, keying.low_bits, bits - keying.low_bits,
        (struct fetcher){*digis, next, next + window->next_group_count, digis->data, digis->data});
    if (digis->has_real_times || keying.shift > 0)
        mend_order(items, count, digis);
    return items;
}

void cell_sorter_free(struct cell_sorter *sorter)
{
    buffer_free(&sorter->items);
    buffer_free(&sorter->groups);
}
