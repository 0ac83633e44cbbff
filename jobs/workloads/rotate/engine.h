/* Runs blocks of rows on the chosen backend. */
#ifndef CBM_ROTATE_ENGINE_H
#define CBM_ROTATE_ENGINE_H

#include "common/compute/execution.h"
#include "common/compute/gpu.h"
#include "jobs/workloads/rotate/rows.h"

enum stage {
    STAGE_READ,
    STAGE_PARSE,
    STAGE_UPLOAD,
    STAGE_ROTATE,
    STAGE_DOWNLOAD,
    STAGE_FORMAT,
    STAGE_WRITE,
    STAGE_STARTUP,
    STAGE_KINDS
};

/* Ends with NULL. */
extern const char *const stage_names[];

struct engine {
    struct execution execution;
    struct gpu gpu;
    size_t block_rows;
    int lanes_per_thread; /* with two, a thread reads one block while the GPU has the other */
    void (*kernel)(const struct rows *rows); /* NULL on the GPU */
};

enum {
    MOST_LANES_PER_THREAD = 2
};

/* The memory for one block. Starts as {0}. One thread uses it. */
struct lane {
    struct rows rows;
    struct cuda_lane *cuda;
};

/* Settles `engine->execution`, which holds the user's wishes. */
int engine_open(struct engine *engine, struct error *error);

/* Does nothing if the lane has its memory already. */
int lane_prepare(const struct engine *engine, struct lane *lane, struct error *error);
void lane_free(struct lane *lane);

/* The output columns are valid after both calls. They add to `seconds`, which is by stage. */
int lane_start(const struct engine *engine, struct lane *lane, double *seconds,
               struct error *error);
int lane_wait(const struct engine *engine, struct lane *lane, double *seconds, struct error *error);

#endif
