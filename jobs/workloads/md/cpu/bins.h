/* Sorts items into cells on several threads. The order does not depend on the threads. */
#ifndef CBM_MD_CPU_BINS_H
#define CBM_MD_CPU_BINS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* May start as {0}. */
struct bins {
    uint32_t item_count, cell_count;
    uint32_t *cells;  /* of each item; the caller fills them in */
    uint32_t *starts; /* of each cell in the sorted order, and the end of the last */
    uint32_t fullest; /* the most items in one cell */

    uint32_t *ranks;
    uint64_t *sorted; /* the tie-breaker, above the item */
    size_t item_capacity;
};

/* The number of cells stays the same for all calls. Returns false if memory is short. */
bool bins_prepare(struct bins *bins, uint32_t item_count, uint32_t cell_count);
/* Within a cell, items are ordered by `ties`, or by their own number if that is NULL. */
void bins_sort(struct bins *bins, const uint32_t *ties, int threads);
void bins_free(struct bins *bins);

static inline uint32_t bins_item_at(const struct bins *bins, uint32_t place)
{
    return (uint32_t)bins->sorted[place];
}

#endif
