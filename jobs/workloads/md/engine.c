#include "jobs/workloads/md/engine.h"

#include "common/text.h"

#include <unistd.h>

/* Measured on an H100 with 16 threads of a Xeon; docs/performance.md has the figures. */
static const double CPU_SECONDS_PER_PAIR = 1.2e-9, CPU_SCALING_POWER = 0.9;
static const double THREADS_SECONDS_PER_STEP = 35e-6;
static const double GPU_SECONDS_PER_PAIR = 4e-12, GPU_SECONDS_PER_STEP = 24e-6;
static const double GPU_START_AND_END_SECONDS = 0.36;
/* What a particle costs beside its pairs, in pairs. */
static const double PAIRS_PER_PARTICLE = 30;

static const double BYTES_PER_PARTICLE = 400, BYTES_PER_PAIR = 5;

bool gpu_pays(const struct model *model, uint64_t steps, int threads)
{
    double pairs = model->count * (expected_neighbours(model) + PAIRS_PER_PARTICLE);
    double speedup = pow(cpu_useful_threads(model, threads), CPU_SCALING_POWER);
    double cpu = pairs * CPU_SECONDS_PER_PAIR / speedup + (speedup > 1) * THREADS_SECONDS_PER_STEP;
    double gpu = GPU_SECONDS_PER_STEP + pairs * GPU_SECONDS_PER_PAIR;
    return (double)steps * (cpu - gpu) > GPU_START_AND_END_SECONDS;
}

/* The kernel would grant the list piece by piece, and then kill the process without a cause. */
static int check_memory(const struct model *model, struct error *error)
{
    double neighbours = expected_neighbours(model);
    double needed = model->count * (BYTES_PER_PARTICLE + BYTES_PER_PAIR * neighbours);
    double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (needed <= present)
        return 0;
    error_set(error, ERROR_TOO_LARGE,
              "%s particles with %.0f neighbours each need %s of memory; this machine has %s",
              text_count(model->count).text, neighbours, text_bytes(needed).text,
              text_bytes(present).text);
    return error_remedy(error, "use fewer particles, or a shorter cutoff");
}

static bool prefers_gpu(const struct model *model, uint64_t steps,
                        const struct execution *execution)
{
    return execution->backend == BACKEND_CUDA ||
           (execution->backend == BACKEND_AUTO && execution->simd == SIMD_AUTO &&
            gpu_pays(model, steps, execution_threads(execution->threads)));
}

int engine_check(const struct model *model, uint64_t steps, const struct execution *execution,
                 struct error *error)
{
    struct error ignored;
    if (execution->backend == BACKEND_CUDA)
        return gpu_count(error) < 0 ? -1 : 0;
    if (execution->backend == BACKEND_REFERENCE ||
        (prefers_gpu(model, steps, execution) && gpu_count(&ignored) > 0))
        return 0;
    return check_memory(model, error);
}

struct engine *engine_create(const struct model *model, const struct state *state, uint64_t steps,
                             struct placement *placement, struct error *error)
{
    struct execution *execution = &placement->execution;
    if (prefers_gpu(model, steps, execution)) {
        struct engine *engine = cuda_engine_create(model, state, &placement->gpu, error);
        if (engine || execution->backend == BACKEND_CUDA) {
            *execution = (struct execution){BACKEND_CUDA, SIMD_NONE, 1};
            return engine;
        }
        placement->gpu = (struct gpu){0};
    }
    if (execution_settle(execution, error) < 0)
        return NULL;
    if (execution->backend == BACKEND_REFERENCE)
        return reference_engine_create(model, state, error);
    return check_memory(model, error) < 0 ? NULL
                                          : cpu_engine_create(model, state, execution, error);
}

int engine_blew_up(const struct model *model, uint64_t step, struct error *error)
{
    error_set(error, ERROR_DAMAGED,
              "the run blew up at step %s: a particle moves more than %g diameters in one step",
              text_count(step).text, LONGEST_STEP);
    return error_remedy(
        error, "use a dt below %g, or start cooler or with the particles farther apart", model->dt);
}
