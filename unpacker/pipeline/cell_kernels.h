/* The loops of cell_sort.c that are vector code. One body is compiled for each instruction set. */
#ifndef CBM_UNPACKER_PIPELINE_CELL_KERNELS_H
#define CBM_UNPACKER_PIPELINE_CELL_KERNELS_H

#include "unpacker/pipeline/decode.h"

/* Consecutive digis of one cell. */
struct cell_group {
    uint32_t cell, first, count;
};

/* Makes the key of a time: (bits - base) >> shift. The bits of a real time are those of its sum
 * with `rounder`, a power of 2 so large that the last bit is one step of the keys. So keys never
 * fall as times rise, but different times may have one key. */
struct keying {
    double rounder;
    uint64_t base;
    unsigned shift;
    unsigned low_bits; /* an item's key has these in its lower half, and the rest in its upper */
};

struct cell_kernels {
    /* How many digis from `first` on have a time whose bits lie from `low` to `high`, below 2^63.
     */
    size_t (*run_length)(const struct digi_array *digis, size_t first, size_t end, uint64_t low,
                         uint64_t high);
    /* An item for each digi of the groups. Reads and writes less than BUFFER_SLACK bytes more. */
    void (*make_items)(struct sort_item *items, const struct digi_array *digis,
                       const struct cell_group *groups, size_t group_count, struct keying keying);
    /* As append_digis. */
    void (*append)(struct table *table, const struct detector *detector, const void *digis,
                   const struct sort_item *items, size_t count);
};

const struct cell_kernels *cell_kernels_for(enum simd_level level);

#endif
