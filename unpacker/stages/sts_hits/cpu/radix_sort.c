/* The sort for bursts, whose keys are too far from their order for rank_body.h. */
#include "unpacker/stages/sts_hits/cpu/kernels.h"

#include <sys/param.h>

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
};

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
