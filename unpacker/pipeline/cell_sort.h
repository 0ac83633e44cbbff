/* A stable sort by time in two steps that both work in the cache, and that use the order which raw
 * data already have. First the digis of each part are grouped by *cell*, a span of 65.5 us. Then
 * the groups of a few cells, a *window*, are radix sorted. Any times are sorted right. */
#ifndef CBM_UNPACKER_PIPELINE_CELL_SORT_H
#define CBM_UNPACKER_PIPELINE_CELL_SORT_H

#include "unpacker/pipeline/cell_kernels.h"

enum {
    CELL_BITS = 16,
    /* The first cell takes all negative times, and the last all from 2^32 ns on. */
    CELL_COUNT = (1 << (32 - CELL_BITS)) + 2,
    DIGIT_BITS = 11,
};

/* The first and the last cell have no bounds. Each is a window of its own. */
static inline bool is_open_cell(uint32_t cell)
{
    return cell == 0 || cell == CELL_COUNT - 1;
}

/* One per thread. Starts as {0} with its `kernels` set. */
struct cell_sorter {
    const struct cell_kernels *kernels;
    uint32_t cells[CELL_COUNT]; /* all 0 between two calls */
    uint32_t bins[1 << DIGIT_BITS];
    struct buffer items, groups;
    size_t group_count;
};

/* Copies the digis to `sorted`, from its digi `first` on, and appends their groups to the sorter's.
 * Those of one cell keep their order, but may be in several groups. */
int group_by_cell(struct cell_sorter *sorter, const struct digi_array *digis, size_t count,
                  void *sorted, uint32_t first, struct error *error);

struct cell_window {
    uint32_t first_cell, last_cell;
    uint32_t first_group, group_count; /* in input order */
    uint32_t next_group_count;         /* those of the next window, which follow them */
    uint32_t digi_count;
};

/* Gives the window's digis in the order of time, valid until the next call, or NULL. */
const struct sort_item *sort_window(struct cell_sorter *sorter, const struct digi_array *digis,
                                    const struct cell_window *window,
                                    const struct cell_group *groups, struct error *error);

void cell_sorter_free(struct cell_sorter *sorter);

#endif
