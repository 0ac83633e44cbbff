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
    NO_ADC = ADC_VALUES, /* in place of a second digi */
    SHORT_KINDS = (NO_ADC + 1) * ADC_VALUES,
};

/* What a cluster has besides its time and its position. */
struct cluster_kind {
    float position_error, time_error, charge;
    uint32_t size;
};

struct short_clusters {
    struct cluster_kind kinds[SHORT_KINDS];
    float shifts[SHORT_KINDS];
};

static inline uint32_t short_kind(uint32_t first_adc, uint32_t second_adc)
{
    return second_adc * ADC_VALUES + first_adc;
}

struct strip_digi {
    uint32_t time, code;
};

static inline uint32_t digi_code(uint32_t strip, uint32_t adc)
{
    return adc << 16 | strip;
}

static inline uint32_t strip_of(uint32_t code)
{
    return code & UINT16_MAX;
}

static inline uint32_t adc_of(uint32_t code)
{
    return code >> 16;
}

/* The digis of one side in a piece, in time order. */
struct side_digis {
    struct strip_digi *next, *end;
    struct buffer storage;
};

/* A thread's memory. Each buffer serves one side or one module after the other. */
enum piece_buffer {
    LIST_OF_SIDE,
    NEXT_ON_STRIP,
    SUCCESSORS,
    DELAYS,
    IS_SUCCESSOR,
    HEADS,
    LONG_CLUSTERS,
    PLACES,
    KIND_NUMBERS,
    KINDS,
    FRONT_TIMES,
    BACK_TIMES,
    FRONT_PHASES,
    BACK_PHASES,
    FIRST_BACKS,
    BACK_ENDS,
    PAIR_FRONTS,
    PAIR_BACKS,
    KEYS,
    RANKS,
    SORT_SPACE,
    PIECE_BUFFERS
};

struct piece_scratch {
    struct buffer buffers[PIECE_BUFFERS];
    /* One for each side of each module, and one that takes the digis of all other modules. */
    struct side_digis *lists;
    size_t list_count;
    struct arena_cursor cursor;
};

void piece_scratch_free(struct piece_scratch *scratch);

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
    /* The first of these two serves the second for all modules of the piece. */
    int (*split_by_side)(const struct piece_work *work);
    int (*find_in_module)(const struct piece_work *work, size_t module,
                          struct module_result *result);
    /* These append. The first needs the room, and the second makes it. */
    void (*add_clusters)(const struct row_source *source, struct table *table);
    int (*add_hits)(const struct row_source *source, struct table *table, struct error *error);
};

extern const struct hit_kernels hit_kernels_scalar, hit_kernels_avx2, hit_kernels_avx512;

/* Empties the lists. Returns that of each side of the digis' modules, or NULL. */
struct side_digis *const *start_side_lists(const struct piece_work *work);
int extend_side_list(const struct piece_work *work, struct side_digis *list);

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
