/* A thread's memory, with its lists of the digis of each side. */
#include "unpacker/stages/sts_hits/cpu/kernels.h"

#include <stdlib.h>

enum {
    LEAST_LIST_DIGIS = 256,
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
