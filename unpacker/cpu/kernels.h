/* The inner loops of the CPU backend, which exist once per instruction set. */
#ifndef CBM_UNPACKER_KERNELS_H
#define CBM_UNPACKER_KERNELS_H

#include "unpacker/digis.h"
#include "unpacker/rules/counters.h"
#include "unpacker/rules/tables.h"

/* The words between two TS_MSB words of a microslice. They share an epoch. */
struct run {
    uint64_t offset : 48; /* in the timeslice's raw bytes */
    uint64_t link : 16;
    uint32_t count;
    uint32_t epoch; /* since the timeslice's origin; up to LAST_EPOCH */
};

/* A digi on its way through the sort. */
struct hit {
    uint32_t key; /* clocks since the start of its window */
    uint32_t payload;
};

/* Runs of neighbouring epochs, in input order, which are decoded and sorted together. */
struct window {
    const uint8_t *raw;
    const struct run *runs;
    size_t run_count;
    uint32_t first_epoch;
};

/* The kernels read and write up to BUFFER_SLACK bytes past the ends of their arrays. */
struct kernels {
    /* Writes the positions of the TS_MSB words among `count` words. Returns how many there are. */
    size_t (*find_epochs)(const uint8_t *words, size_t count, uint32_t *positions);

    /* Returns the number of hits, and counts every word. */
    size_t (*decode)(const struct window *window, const struct link_table *tables, struct hit *hits,
                     struct counters *links);

    /* Replaces each number by the sum of those before it. */
    void (*sum_up)(uint32_t *numbers, size_t count);

    /* Appends sorted hits to the columns. */
    void (*append)(const struct hit *hits, size_t count, uint32_t first_epoch, struct digis *digis);
};

extern const struct kernels kernels_avx512, kernels_avx2, kernels_scalar;

#endif
