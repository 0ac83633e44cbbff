/* A stable sort by time in two steps that both work in the cache, and that use the order which raw
 * data already have. First the digis of each part are grouped by *cell*, a span of 65.5 us. Then
 * the groups of a few cells, a *window*, are radix sorted. Any times are sorted right. */
#ifndef CBM_UNPACKER_PIPELINE_CELL_SORT_H
#define CBM_UNPACKER_PIPELINE_CELL_SORT_H

#include "unpacker/pipeline/decode.h"

enum {
    CELL_BITS = 16,
    /* The first cell takes all negative times, and the last all from 2^32 ns on. */
    CELL_COUNT = (1 << (32 - CELL_BITS)) + 2,
    DIGIT_BITS = 11,
};

/* Consecutive digis of one cell. */
struct cell_group {
    uint32_t cell, first, count;
};

/* One per thread. Starts as {0}. */
struct cell_sorter {
    uint32_t cells[CELL_COUNT]; /* all 0 between two calls */
    uint32_t bins[2][1 << DIGIT_BITS];
    struct buffer items, groups;
};

/* Copies the digis to `sorted`, from its digi `first` on, by rising cell. Leaves their groups in
 * the sorter, and gives the number of these. */
int group_by_cell(struct cell_sorter *sorter, const struct digi_array *digis, size_t count,
                  void *sorted, uint32_t first, size_t *group_count, struct error *error);

struct cell_window {
    uint32_t first_cell, last_cell;
    uint32_t first_group, group_count; /* in input order */
    uint32_t digi_count;
};

/* Gives the window's digis in the order of time, valid until the next call, or NULL. */
const struct sort_item *sort_window(struct cell_sorter *sorter, const struct digi_array *digis,
                                    const struct cell_window *window,
                                    const struct cell_group *groups, struct error *error);

void cell_sorter_free(struct cell_sorter *sorter);

#endif
