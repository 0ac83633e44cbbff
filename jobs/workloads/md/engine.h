/* A backend: it holds the particles in its own form, and moves them. */
#ifndef CBM_MD_ENGINE_H
#define CBM_MD_ENGINE_H

#include "common/compute/execution.h"
#include "common/compute/gpu.h"
#include "jobs/workloads/md/state.h"

struct engine {
    /* Takes at least one step. The result does not depend on how a run is cut into calls. Without
     * `measure`, the potential and the virial may be wrong. After a failure, only destroy it. */
    int (*advance)(struct engine *engine, uint32_t steps, bool measure, struct error *error);
    /* `state` was created for the same number of particles. */
    int (*save)(struct engine *engine, struct state *state, struct error *error);
    void (*destroy)(struct engine *engine);

    struct model model;
    uint64_t step;
    struct readings readings; /* at that step */
    uint64_t list_builds;
};

/* Where a run takes place. */
struct placement {
    struct execution execution;
    struct gpu gpu; /* without a name unless it is used */
};

/* Refuses what engine_create would refuse for any state, since placing particles takes long. */
int engine_check(const struct model *model, uint64_t steps, const struct execution *execution,
                 struct error *error);

/* Chooses a backend for `steps` steps, replaces the defaults in `placement` by what will run, and
 * computes the forces. The cutoff is at most half the box, and no particles overlap. */
struct engine *engine_create(const struct model *model, const struct state *state, uint64_t steps,
                             struct placement *placement, struct error *error);

/* Whether the GPU, with its start, takes less time than the CPU's threads. */
bool gpu_pays(const struct model *model, uint64_t steps, int threads);

/* For the backends. */

struct engine *reference_engine_create(const struct model *model, const struct state *state,
                                       struct error *error);
/* Of `threads`, those that have enough work. */
int cpu_useful_threads(const struct model *model, int threads);
/* Lowers the number of threads to those. */
struct engine *cpu_engine_create(const struct model *model, const struct state *state,
                                 struct execution *execution, struct error *error);
struct engine *cuda_engine_create(const struct model *model, const struct state *state,
                                  struct gpu *gpu, struct error *error);

/* Says that a particle was too fast in that step, and gives -1. */
int engine_blew_up(const struct model *model, uint64_t step, struct error *error);

#endif
