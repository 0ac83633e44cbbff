#include "jobs/workloads/rotate/engine.h"

#include "common/clock.h"
#include "jobs/workloads/rotate/cuda_lane.h"
#include "jobs/workloads/rotate/kernels.h"

#include <stdlib.h>
#include <string.h>

const char *const stage_names[] = {"read",   "parse", "upload",  "rotate", "download",
                                   "format", "write", "startup", NULL};

enum {
    CPU_BLOCK_ROWS = 8192,  /* its columns fit a core's cache */
    GPU_BLOCK_ROWS = 32768, /* a transfer then takes much longer than starting it */
    MOST_THREADS = 128,     /* each may hold six files open, and a process often only 1024 */
    CACHE_LINE = 64
};

static void (*const kernels_by_level[])(const struct rows *) = {
#ifdef __x86_64__
    [SIMD_AVX512] = rotate_avx512,
    [SIMD_AVX2] = rotate_avx2,
#endif
    [SIMD_NONE] = rotate_scalar,
};

/* `auto` is the CPU at every size: the GPU can take over only the arithmetic, a small part of the
 * time, and its larger blocks slow the rest. docs/performance.md has the figures. */
int engine_open(struct engine *engine, struct error *error)
{
    struct execution *execution = &engine->execution;
    if (execution_settle(execution, error) < 0)
        return -1;
    execution->threads = execution->threads < MOST_THREADS ? execution->threads : MOST_THREADS;
    if (execution->backend == BACKEND_CUDA) {
        engine->block_rows = GPU_BLOCK_ROWS;
        engine->lanes_per_thread = MOST_LANES_PER_THREAD;
        return gpu_open(&engine->gpu, error);
    }
    engine->block_rows = CPU_BLOCK_ROWS;
    engine->lanes_per_thread = 1;
    engine->kernel = execution->backend == BACKEND_REFERENCE ? rotate_reference
                                                             : kernels_by_level[execution->simd];
    return 0;
}

int lane_prepare(const struct engine *engine, struct lane *lane, struct error *error)
{
    if (lane->rows.values)
        return 0;
    /* Columns a power of two apart would compete for the same places in the cache. */
    lane->rows.stride = engine->block_rows + 4 * WIDEST_VECTOR;
    if (!engine->kernel) {
        int status = cuda_lanes.prepare(&engine->gpu, lane, error);
        if (status < 0)
            lane_free(lane);
        return status;
    }
    size_t bytes = MOST_COLUMNS * lane->rows.stride * sizeof *lane->rows.values;
    if (!(lane->rows.values = aligned_alloc(CACHE_LINE, bytes)))
        return error_no_memory(error);
    memset(lane->rows.values, 0, bytes);
    return 0;
}

void lane_free(struct lane *lane)
{
    if (lane->cuda)
        cuda_lanes.free(lane);
    else
        free(lane->rows.values);
    *lane = (struct lane){0};
}

int lane_start(const struct engine *engine, struct lane *lane, double *seconds, struct error *error)
{
    if (!engine->kernel)
        return cuda_lanes.start(&engine->gpu, lane, error);
    double last = clock_seconds();
    engine->kernel(&lane->rows);
    seconds[STAGE_ROTATE] += clock_lap(&last);
    return 0;
}

int lane_wait(const struct engine *engine, struct lane *lane, double *seconds, struct error *error)
{
    return engine->kernel ? 0 : cuda_lanes.wait(&engine->gpu, lane, seconds, error);
}
