/* The work on one piece of a timeslice (pieces.h), and on the rows of a batch. kernels_body.h is
 * compiled once for each vector level. */
#ifndef CBM_UNPACKER_STAGES_STS_HITS_CPU_KERNELS_H
#define CBM_UNPACKER_STAGES_STS_HITS_CPU_KERNELS_H

#include "unpacker/stages/sts_hits/cpu/arena.h"
#include "unpacker/stages/sts_hits/cpu/pieces.h"
#include "unpacker/stages/sts_hits/sts_hits.h"

/* What a hit needs of its clusters, in one load. */
struct cluster_core {
    uint32_t time;
    float position, position_error, time_error;
};

/* The clusters of one side in one piece, in their final order, with those of the margins. */
struct side_clusters {
    struct cluster_core *cores;
    float *charges;
    uint16_t *sizes;
    uint32_t first_owned, owned_count;
    uint32_t smallest_size; /* among the owned */
    uint32_t number_offset; /* from a place here to that in the whole side, modulo 2^32 */
};

/* What a piece has found in one module. Its pairs are in the order of the hits. They are near
 * enough in time and place that most are hits; the exact test waits until their values are
 * computed. */
struct module_result {
    struct side_clusters sides[SIDES];
    struct cluster_pair {
        uint32_t front, back;
    } * pairs;
    size_t pair_count;
};

/* Nine clusters in ten have one or two digis, and their values are looked up. */
enum {
    NO_ADC = ADC_VALUES /* in place of a second digi */
};

struct short_cluster {
    float charge, shift, position_error, time_error;
};

struct short_clusters {
    struct short_cluster by_adc[NO_ADC + 1][ADC_VALUES]; /* the second's, and the first's */
};

struct strip_digi {
    uint32_t time;
    uint16_t strip, adc;
};

/* A thread's memory. Each buffer serves one side or one module after the other. */
enum piece_buffer {
    SIDE_ENDS,
    SIDE_DIGIS,
    NEXT_ON_STRIP,
    SUCCESSORS,
    IS_SUCCESSOR,
    HEADS,
    LONG_CLUSTERS,
    CORES,
    CHARGES,
    SIZES,
    FRONT_TIMES,
    BACK_TIMES,
    FRONT_PHASES,
    BACK_PHASES,
    PAIR_FRONTS,
    PAIR_BACKS,
    KEYS,
    RANKS,
    SORT_SPACE,
    PIECE_BUFFERS
};

struct piece_scratch {
    struct buffer buffers[PIECE_BUFFERS];
    struct arena_cursor cursor;
};

struct piece_work {
    const struct hit_finder *finder;
    const struct short_clusters *short_clusters;
    const struct piece *piece;
    const struct table *digis;
    struct arena *arena;
    struct piece_scratch *scratch;
    struct error *error;
};

/* Makes room for `count` items and a few vectors more. Returns NULL if memory is short. */
static inline void *scratch_for(const struct piece_work *work, enum piece_buffer which,
                                size_t count, size_t item_size)
{
    struct buffer *buffer = &work->scratch->buffers[which];
    return buffer_reserve(buffer, count * item_size, work->error) < 0 ? NULL : buffer->data;
}

/* Some of a result's clusters or pairs, which give rows of a batch. */
struct row_source {
    const struct hit_model *model;
    const struct sensor *sensor;
    const struct module_result *result;
    size_t first, count;
    uint16_t module;
    enum side side;           /* of clusters */
    float largest_back_error; /* for hits */
};

struct hit_kernels {
    /* After split_by_side. */
    int (*find_in_module)(const struct piece_work *work, size_t module,
                          struct module_result *result);
    /* These append. The first needs the room, and the second makes it. */
    void (*add_clusters)(const struct row_source *source, struct table *table);
    int (*add_hits)(const struct row_source *source, struct table *table, struct error *error);
};

extern const struct hit_kernels hit_kernels_scalar, hit_kernels_avx2, hit_kernels_avx512;

/* Gives the digis of the piece's modules in SIDE_DIGIS, side after side and in time order, and in
 * SIDE_ENDS where each side ends. One digi with the latest time and NO_ADC follows it. The sides of
 * the piece's module m have the numbers 2 m and 2 m + 1. */
int split_by_side(const struct piece_work *work);

/* Gives each digi's successor, or `count`, in SUCCESSORS, and the digis that start a cluster in
 * HEADS. Returns their number, or -1. */
int64_t link_digis(const struct piece_work *work, const struct strip_digi *digis, uint32_t count);

/* For keys in any order. Gives in RANKS the place that each item has in a stable sort by `keys`,
 * and then by `minor_keys`, which may be NULL. */
int rank_by_radix(const struct piece_work *work, const uint32_t *keys, const uint32_t *minor_keys,
                  uint32_t count);

/* In widths of the sensor: the range of back - front, for the tops of two segments that cross. */
static inline double crossing_range(const struct sensor *sensor)
{
    return (double)sensor->height * sensor->slope / sensor->width;
}

#endif
