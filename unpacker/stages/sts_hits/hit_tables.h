/* The tables of clusters and hits. Both have the addresses of the hit finder's file, in its order.
 *
 * Within a timeslice the clusters of all front sides come first, module by module, and then those
 * of the back sides. Within a side they are ordered by time, by first strip, and by first digi.
 * Hits are ordered by module, time, front, back, and the segments of the two strips. */
#ifndef CBM_UNPACKER_STAGES_STS_HITS_HIT_TABLES_H
#define CBM_UNPACKER_STAGES_STS_HITS_HIT_TABLES_H

#include "unpacker/core/table.h"

enum cluster_column {
    CLUSTER_TIME,
    CLUSTER_MODULE,
    CLUSTER_SIDE,
    CLUSTER_SIZE,
    CLUSTER_CHARGE,
    CLUSTER_POSITION,
    CLUSTER_POSITION_ERROR,
    CLUSTER_TIME_ERROR,
};

enum hit_column {
    HIT_TIME,
    HIT_MODULE,
    HIT_FRONT, /* these two count the clusters of their side of the module, from 0 */
    HIT_BACK,
    HIT_X,
    HIT_Y,
    HIT_Z,
    HIT_DX,
    HIT_DY,
    HIT_DXY,
    HIT_DU,
    HIT_DV,
    HIT_TIME_ERROR,
};

extern const struct table_spec cluster_table, hit_table;

struct cluster_columns {
    uint32_t *time;
    uint16_t *module;
    uint8_t *side;
    uint16_t *size;
    float *charge, *position, *position_error, *time_error;
};

struct hit_columns {
    uint32_t *time;
    uint16_t *module;
    uint32_t *front, *back;
    float *x, *y, *z, *dx, *dy, *dxy, *du, *dv, *time_error;
};

static inline struct cluster_columns cluster_columns(const struct table *table)
{
    void *const *of = table->columns;
    struct cluster_columns columns = {
        (uint32_t *)of[CLUSTER_TIME],        (uint16_t *)of[CLUSTER_MODULE],
        (uint8_t *)of[CLUSTER_SIDE],         (uint16_t *)of[CLUSTER_SIZE],
        (float *)of[CLUSTER_CHARGE],         (float *)of[CLUSTER_POSITION],
        (float *)of[CLUSTER_POSITION_ERROR], (float *)of[CLUSTER_TIME_ERROR]};
    return columns;
}

static inline struct hit_columns hit_columns(const struct table *table)
{
    void *const *of = table->columns;
    struct hit_columns columns = {
        (uint32_t *)of[HIT_TIME],   (uint16_t *)of[HIT_MODULE], (uint32_t *)of[HIT_FRONT],
        (uint32_t *)of[HIT_BACK],   (float *)of[HIT_X],         (float *)of[HIT_Y],
        (float *)of[HIT_Z],         (float *)of[HIT_DX],        (float *)of[HIT_DY],
        (float *)of[HIT_DXY],       (float *)of[HIT_DU],        (float *)of[HIT_DV],
        (float *)of[HIT_TIME_ERROR]};
    return columns;
}

#endif
