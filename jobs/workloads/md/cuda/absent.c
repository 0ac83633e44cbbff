#include "jobs/workloads/md/engine.h"

struct engine *cuda_engine_create(const struct model *model, const struct state *state,
                                  struct gpu *gpu, struct error *error)
{
    (void)model;
    (void)state;
    /* In a build without nvcc this fails, and says why. */
    gpu_open(gpu, error);
    return NULL;
}
