/* The parts of the kernels that need no vectors: the lists of digis, and the sort of last resort.
 */
#include "unpacker/stages/sts_hits/cpu/kernels.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    LEAST_LIST_DIGIS = 256,
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
};

void piece_scratch_free(struct piece_scratch *scratch)
{
    for (size_t i = 0; i < PIECE_BUFFERS; i++)
        buffer_free(&scratch->buffers[i]);
    for (size_t i = 0; i < scratch->list_count; i++)
        buffer_free(&scratch->lists[i].storage);
    free(scratch->lists);
}

static void set_length(struct side_digis *list, size_t length)
{
    struct strip_digi *digis = list->storage.data;
    list->next = digis ? digis + length : NULL;
    list->end = digis ? digis + list->storage.capacity / sizeof *digis : NULL;
}

struct side_digis *const *start_side_lists(const struct piece_work *work)
{
    const struct hit_finder *finder = work->finder;
    const struct piece *piece = work->piece;
    struct piece_scratch *scratch = work->scratch;
    const size_t others = SIDES * finder->parameters.sensor_count;
    if (!scratch->lists && !(scratch->lists = calloc(others + 1, sizeof *scratch->lists))) {
        error_no_memory(work->error);
        return NULL;
    }
    scratch->list_count = others + 1;
    for (struct side_digis *list = scratch->lists; list <= scratch->lists + others; list++) {
        /* Or bursts could enlarge one list after the other. */
        if (list->storage.capacity > PIECE_ROWS * sizeof *list->next)
            buffer_free(&list->storage);
        set_length(list, 0);
    }
    struct side_digis **lists =
        scratch_for(work, LIST_OF_SIDE, SIDES * finder->module_count, sizeof(struct side_digis *));
    for (size_t side = 0; lists && side < SIDES * finder->module_count; side++) {
        const size_t module = (size_t)finder->sensor_of_module[side / SIDES];
        const bool is_own = module - piece->first_module < piece->modules;
        lists[side] = &scratch->lists[is_own ? SIDES * module + side % SIDES : others];
    }
    return lists;
}

int extend_side_list(const struct piece_work *work, struct side_digis *list)
{
    const bool is_read = list < work->scratch->lists + work->scratch->list_count - 1;
    const size_t length = is_read ? list->storage.capacity / sizeof *list->next : 0;
    if (buffer_reserve(&list->storage, (length + LEAST_LIST_DIGIS) * sizeof *list->next,
                       work->error) < 0)
        return -1;
    set_length(list, length);
    return 0;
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
