/* The inner loops of the CPU backend, which exist once per instruction set. */
#ifndef CBM_UNPACKER_KERNELS_H
#define CBM_UNPACKER_KERNELS_H

#include "common/compute/execution.h"
#include "unpacker/detectors/sts/rules/corrections.h"
#include "unpacker/detectors/sts/sts_tables.h"

/* The words between two TS_MSB words of a microslice. They share an epoch. */
struct run {
    uint64_t offset : 48; /* in the timeslice's raw bytes */
    uint64_t link : 16;
    uint32_t count;
    uint32_t epoch; /* since the timeslice's origin; a valid one */
};

/* A digi on its way through the sort. */
struct hit {
    uint32_t key; /* since the start of its window: clocks under the plain rules, else ns */
    uint32_t payload;
};

/* Runs of neighbouring epochs, in input order, which are decoded and sorted together. */
struct window {
    const uint8_t *raw;
    const struct run *runs;
    size_t run_count;
    uint32_t first_epoch;
    uint32_t key_limit; /* with corrections, hits outside belong to other windows */
};

struct hit_streams {
    struct hit *main, *pulser;
};

/* The kernels read and write up to BUFFER_SLACK bytes past the ends of their arrays. */
struct kernels {
    /* Writes the positions of the TS_MSB words among `count` words. Returns how many there are. */
    size_t (*find_epochs)(const uint8_t *words, size_t count, uint32_t *positions);

    /* Lists the hits that pass the ADC cut, and counts the other words. A key is `epoch_bits` and
     * the `compared` bits of the tag. A payload is the channel within the link in its upper half,
     * and the word's offset in its lower. */
    size_t (*list_hits)(const uint8_t *words, size_t count, const struct link_table *channels,
                        uint32_t epoch_bits, uint32_t compared, struct hit *hits, uint64_t *counts);

    /* Returns the ends of the streams. Counts the digis, and under the plain rules every word. */
    struct hit_streams (*decode)(const struct window *window, const struct rule_tables *tables,
                                 struct hit_streams streams, struct counters *links);

    /* Replaces each number by the sum of those before it. The total must fit 16 bits. */
    void (*sum_up)(uint16_t *numbers, size_t count);

    /* Appends sorted hits to the columns. */
    void (*append)(const struct hit *hits, size_t count, uint32_t first_time, bool in_clocks,
                   struct table *digis);
};

extern const struct kernels kernels_avx512, kernels_avx2, kernels_scalar;

#endif
