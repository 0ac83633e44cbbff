#include "unpacker/pipeline/cell_sort.h"

#include <math.h>
#include <string.h>

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

enum {
    LAST_CELL = CELL_COUNT - 1,
    KEY_BITS = 2 * DIGIT_BITS,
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

/* The size and the kind of time are constants where this is inlined. */
ALWAYS_INLINE size_t group_digis(struct cell_sorter *sorter, const struct digi_array digis,
                                 size_t count, char *sorted, uint32_t first)
{
    uint32_t *cell_of = sorter->items.data, *cells = sorter->cells, low = LAST_CELL, high = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t cell = cell_of[i] = cell_at(&digis, i);
        low = cell < low ? cell : low;
        high = cell > high ? cell : high;
        cells[cell]++;
    }
    struct cell_group *groups = sorter->groups.data;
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
    return group_count;
}

int group_by_cell(struct cell_sorter *sorter, const struct digi_array *digis, size_t count,
                  void *sorted, uint32_t first, size_t *group_count, struct error *error)
{
    size_t most_groups = count < CELL_COUNT ? count : CELL_COUNT;
    if (buffer_reserve(&sorter->items, count * sizeof(uint32_t), error) < 0 ||
        buffer_reserve(&sorter->groups, most_groups * sizeof(struct cell_group), error) < 0)
        return -1;
#define GROUP(size, real)                                                                          \
    group_digis(sorter, (struct digi_array){digis->data, size, real}, count, sorted, first)
    if (digis->size == 16)
        *group_count = digis->has_real_times ? GROUP(16, true) : GROUP(16, false);
    else
        *group_count = digis->has_real_times ? GROUP(24, true) : GROUP(24, false);
#undef GROUP
    return 0;
}

/* A key is the time since the window's start, shifted to have `bits` bits, and held within them.
 * So keys never fall as times rise, but different times may have one key. */
struct keying {
    uint64_t start;
    int shift; /* to the right; negative only for real times */
    unsigned bits;
    bool is_exact;
};

static struct keying choose_keys(const struct cell_window *window, bool has_real_times)
{
    uint32_t first = window->first_cell > 0 ? window->first_cell : 1;
    uint64_t span = (uint64_t)(window->last_cell + 1 - first) << CELL_BITS;
    int span_bits = span > 0 ? 64 - __builtin_clzll(span - 1) : CELL_BITS;
    int bits = has_real_times || span_bits > KEY_BITS ? KEY_BITS : span_bits;
    return (struct keying){(uint64_t)(first - 1) << CELL_BITS, span_bits - bits, (unsigned)bits,
                           !has_real_times && bits == span_bits && window->last_cell < LAST_CELL};
}

/* Also counts the low and the high digit of each key. */
ALWAYS_INLINE void make_items(struct cell_sorter *sorter, const struct digi_array digis,
                              const struct cell_group *groups, size_t group_count,
                              struct keying keying)
{
    struct sort_item *item = sorter->items.data;
    const unsigned low_bits = keying.bits / 2;
    const uint32_t top = (1U << keying.bits) - 1, low_mask = (1U << low_bits) - 1;
    const double start = (double)keying.start, scale = ldexp(1, -keying.shift);
    for (const struct cell_group *group = groups; group < groups + group_count; group++) {
        for (uint32_t i = group->first, end = i + group->count; i < end; i++) {
            uint32_t key = 0;
            if (digis.has_real_times) {
                double steps = (real_time_at(&digis, i) - start) * scale;
                steps = steps < 0 ? 0 : steps;
                key = (uint32_t)(steps > top ? top : steps);
            } else {
                uint64_t steps = (whole_time_at(&digis, i) - keying.start) >> keying.shift;
                key = steps > top ? top : (uint32_t)steps;
            }
            sorter->bins[0][key & low_mask]++;
            sorter->bins[1][key >> low_bits]++;
            *item++ = (struct sort_item){i, key};
        }
    }
}

static void radix_pass(const struct sort_item *from, struct sort_item *to, size_t count,
                       uint32_t *bins, unsigned shift, unsigned bits)
{
    for (uint32_t bin = 0, sum = 0; bin < 1U << bits; bin++) {
        uint32_t size = bins[bin];
        bins[bin] = sum;
        sum += size;
    }
    for (size_t i = 0; i < count; i++) {
        struct sort_item item = from[i];
        to[bins[item.key >> shift & ((1U << bits) - 1)]++] = item;
    }
    memset(bins, 0, sizeof *bins << bits);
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

static void sort_equal_keys(struct sort_item *items, size_t count, const struct digi_array *digis)
{
    for (size_t end = 1; end < count; end++) {
        if (items[end].key != items[end - 1].key)
            continue;
        size_t first = end - 1;
        while (end < count && items[end].key == items[first].key)
            end++;
        if (end - first <= MOST_INSERTED)
            insert_by_time(items + first, end - first, digis);
        else
            sort_items_by_time(items + first, end - first, digis);
    }
}

const struct sort_item *sort_window(struct cell_sorter *sorter, const struct digi_array *digis,
                                    const struct cell_window *window,
                                    const struct cell_group *groups, struct error *error)
{
    size_t count = window->digi_count;
    if (buffer_reserve(&sorter->items, 2 * count * sizeof(struct sort_item), error) < 0)
        return NULL;
    struct sort_item *items = sorter->items.data, *spare = items + count;
    const struct keying keying = choose_keys(window, digis->has_real_times);
    groups += window->first_group;
    if (digis->has_real_times)
        make_items(sorter, (struct digi_array){digis->data, digis->size, true}, groups,
                   window->group_count, keying);
    else
        make_items(sorter, (struct digi_array){digis->data, digis->size, false}, groups,
                   window->group_count, keying);
    unsigned low_bits = keying.bits / 2;
    radix_pass(items, spare, count, sorter->bins[0], 0, low_bits);
    radix_pass(spare, items, count, sorter->bins[1], low_bits, keying.bits - low_bits);
    if (!keying.is_exact)
        sort_equal_keys(items, count, digis);
    return items;
}

void cell_sorter_free(struct cell_sorter *sorter)
{
    buffer_free(&sorter->items);
    buffer_free(&sorter->groups);
}
