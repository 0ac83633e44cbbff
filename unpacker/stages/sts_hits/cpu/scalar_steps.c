/* The steps of a piece that gain nothing from vectors. They avoid branches that depend on the data,
 * since a wrong guess costs as much as three digis. */
#include "unpacker/detectors/sts/sts_tables.h"
#include "unpacker/stages/sts_hits/cpu/kernels.h"

#include <sys/param.h>

enum {
    LINK_BLOCK = 32,
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
};

int split_by_side(const struct piece_work *work)
{
    const struct piece *piece = work->piece;
    const struct table view = table_view(work->digis, piece->first_row, piece->row_count);
    const struct sts_columns from = sts_columns(&view);
    const size_t rows = view.rows, sides = (size_t)SIDES * piece->modules;
    const int32_t *sensor_of = work->finder->sensor_of_module;
    const size_t first_side = (size_t)SIDES * piece->first_module;
    uint32_t *next = scratch_for(work, SIDE_ENDS, sides, sizeof *next);
    if (!next)
        return -1;
    memset(next, 0, sides * sizeof *next);
    for (size_t row = 0; row < rows; row++) {
        size_t side =
            SIDES * (size_t)sensor_of[from.module[row]] + from.channel[row] / STRIPS - first_side;
        if (side < sides)
            next[side]++;
    }
    uint32_t total = 0;
    for (size_t side = 0; side < sides; side++) {
        uint32_t count = next[side];
        next[side] = total;
        total += count + 1;
    }
    struct strip_digi *digis = scratch_for(work, SIDE_DIGIS, total, sizeof *digis);
    if (!digis)
        return -1;
    for (size_t row = 0; row < rows; row++) {
        size_t side =
            SIDES * (size_t)sensor_of[from.module[row]] + from.channel[row] / STRIPS - first_side;
        if (side < sides)
            digis[next[side]++] =
                (struct strip_digi){from.time[row], from.channel[row] % STRIPS, from.adc[row]};
    }
    for (size_t side = 0; side < sides; side++)
        digis[next[side]] = (struct strip_digi){UINT32_MAX, 0, NO_ADC};
    return 0;
}

/* Goes back in time, and keeps the earliest digi so far of each strip. That list runs ahead by the
 * window and up to a block more, so the few digis that are too early must be passed over. */
static void find_successors(const struct strip_digi *digis, uint32_t count, uint32_t window,
                            uint32_t *restrict next_on_strip, uint32_t *restrict successors,
                            uint8_t *restrict is_successor)
{
    uint32_t earliest[STRIPS + 1];
#pragma omp simd
    for (size_t strip = 0; strip <= STRIPS; strip++)
        earliest[strip] = count;
    for (size_t end = count, listed = count; end > 0;) {
        const size_t first = end > LINK_BLOCK ? end - LINK_BLOCK : 0;
        const uint32_t from = digis[first].time - MIN(digis[first].time, window);
        while (listed > 0 && digis[listed - 1].time >= from) {
            uint32_t *entry = &earliest[digis[--listed].strip];
            next_on_strip[listed] = *entry;
            *entry = (uint32_t)listed;
        }
        for (size_t i = first; i < end; i++) {
            const int64_t time = digis[i].time;
            uint32_t other = earliest[digis[i].strip + 1];
            while (__builtin_expect(digis[other].time < time - window, 0))
                other = next_on_strip[other];
            other = MAX(other, count & -(uint32_t)(digis[other].time > time + window));
            successors[i] = other;
            is_successor[other] = 1;
        }
        end = first;
    }
}

int64_t link_digis(const struct piece_work *work, const struct strip_digi *digis, uint32_t count)
{
    const int32_t window = work->finder->parameters.model.link_window;
    uint32_t *next_on_strip = scratch_for(work, NEXT_ON_STRIP, count, sizeof *next_on_strip);
    uint32_t *successors = scratch_for(work, SUCCESSORS, count, sizeof *successors);
    uint8_t *is_successor = scratch_for(work, IS_SUCCESSOR, count, sizeof *is_successor);
    uint32_t *heads = scratch_for(work, HEADS, count, sizeof *heads);
    if (!next_on_strip || !successors || !is_successor || !heads)
        return -1;
    memset(is_successor, 0, count);
    if (window >= 0)
        find_successors(digis, count, (uint32_t)window, next_on_strip, successors, is_successor);
    for (size_t i = window >= 0 ? count : 0; i <= count; i++)
        successors[i] = count;
    size_t head_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        heads[head_count] = i;
        head_count += 1U - is_successor[i];
    }
    return (int64_t)head_count;
}

/* Sorts `*order` stably by the keys of its items. The two lists may change places. */
static void sort_by_keys(const uint32_t *keys, uint32_t count, uint32_t **order, uint32_t **spare)
{
    uint32_t lowest = UINT32_MAX, highest = 0;
    for (uint32_t i = 0; i < count; i++) {
        lowest = MIN(lowest, keys[i]);
        highest = MAX(highest, keys[i]);
    }
    for (int shift = 0; shift < 32 && (highest - lowest) >> shift; shift += DIGIT_BITS) {
        uint32_t next[DIGITS + 1] = {0}, *from = *order, *to = *spare;
        for (uint32_t i = 0; i < count; i++)
            next[((keys[i] - lowest) >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (uint32_t i = 0; i < count; i++)
            to[next[((keys[from[i]] - lowest) >> shift) % DIGITS]++] = from[i];
        *order = to;
        *spare = from;
    }
}

int rank_by_radix(const struct piece_work *work, const uint32_t *keys, const uint32_t *minor_keys,
                  uint32_t count)
{
    uint32_t *ranks = scratch_for(work, RANKS, count, sizeof *ranks);
    uint32_t *order = scratch_for(work, SORT_SPACE, count, 2 * sizeof *order);
    if (!ranks || !order)
        return -1;
    uint32_t *spare = order + count;
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    if (minor_keys)
        sort_by_keys(minor_keys, count, &order, &spare);
    sort_by_keys(keys, count, &order, &spare);
    for (uint32_t i = 0; i < count; i++)
        ranks[order[i]] = i;
    return 0;
}
