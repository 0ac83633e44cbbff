/* The GPU's backend. The particles stay on the device; between outputs the host only queues kernels
 * and reads a few numbers. */
#include "jobs/workloads/md/cuda/kernels.h"
#include "jobs/workloads/md/engine.h"

#include <stdlib.h>

enum {
    MOST_BUFFERS = 24,
    FEWEST_STEPS_AHEAD = 2,
    MOST_STEPS_AHEAD = 200,
    MOST_CELLS_PER_PARTICLE = 2
};

struct cuda {
    struct engine engine;
    struct gpu gpu;
    struct device_system system;
    void *buffers[MOST_BUFFERS]; /* all on the device but the list */
    int buffer_count;
    struct control *control; /* a copy, in pinned memory */
    uint32_t *ids;           /* likewise in plain memory, as is the next */
    double *staged;          /* three for each particle */
    uint64_t list_built_at, list_lifetime;
};

static void lay_out_cells(struct device_system *system)
{
    const struct model *model = &system->model;
    double width = search_radius(model) / 2, cells = 0;
    /* In a thin gas the cells grow, so that their number follows that of the particles. */
    do {
        cells = 1;
        for (int axis = 0; axis < AXES; axis++) {
            double size = floor(model->box.of[axis] / (axis == 0 ? width / 2 : width));
            system->grid_size[axis] = (uint32_t)fmax(1, fmin(size, UINT16_MAX));
            cells *= system->grid_size[axis];
        }
        width *= 1.1;
    } while (cells > (double)MOST_CELLS_PER_PARTICLE * model->count);
    system->curve_side = 1U << curve_bits(model->count);
    system->tile_count = (uint32_t)(cells + pow(system->curve_side, AXES)) / TILE + 1;
}

/* Gives zeros. After a failure, which stays in `status`, it gives NULL. */
static void *allocate(struct cuda *cuda, size_t size, cudaError_t *status)
{
    void *buffer = NULL;
    if (*status == cudaSuccess && (*status = cudaMalloc(&buffer, size)) == cudaSuccess) {
        cuda->buffers[cuda->buffer_count++] = buffer;
        *status = cudaMemset(buffer, 0, size);
    }
    return buffer;
}

static cudaError_t allocate_all(struct cuda *cuda)
{
    struct device_system *system = &cuda->system;
    size_t count = system->stride, triples = count * sizeof(struct triple);
    size_t cells = (size_t)system->tile_count * TILE * sizeof(uint32_t);
    cudaError_t status = cudaMallocHost((void **)&cuda->control, sizeof *cuda->control);
    struct device_particles *sets[] = {&system->particles, &system->spare};
    for (int i = 0; i < 2; i++) {
        sets[i]->xy = allocate(cuda, count * sizeof(double2), &status);
        sets[i]->z = allocate(cuda, count * sizeof(double), &status);
        sets[i]->velocities = allocate(cuda, triples, &status);
        sets[i]->ids = allocate(cuda, count * sizeof(uint32_t), &status);
    }
    system->control = allocate(cuda, sizeof *system->control, &status);
    system->anchors = allocate(cuda, triples, &status);
    system->forces = allocate(cuda, triples, &status);
    system->block_totals =
        allocate(cuda, force_blocks(system->model.count) * sizeof(struct triple), &status);
    system->pack_counts = allocate(cuda, count * sizeof(uint32_t), &status);
    system->cell_counts = allocate(cuda, cells, &status);
    system->cell_starts = allocate(cuda, cells, &status);
    system->tile_sums = allocate(cuda, system->tile_count * sizeof(uint32_t), &status);
    system->tickets = allocate(cuda, count * sizeof(uint4), &status);
    system->members = allocate(cuda, 2 * count * sizeof(uint32_t), &status);
    system->candidates = allocate(cuda, (count + CANDIDATES_AT_ONCE) * sizeof(uint4), &status);
    return status;
}

static cudaError_t resize_list(struct device_system *system, uint32_t packs)
{
    CUDA_TRY(cudaFree(system->list));
    system->list = NULL;
    system->pack_capacity = packs + packs / 4 + 2;
    return cudaMalloc((void **)&system->list,
                      (size_t)system->pack_capacity * system->stride * sizeof *system->list);
}

/* Waits for what is queued. If a list did not fit, it makes room; that step is then still stale. */
static cudaError_t catch_up(struct cuda *cuda)
{
    CUDA_TRY(cudaMemcpy(cuda->control, cuda->system.control, sizeof *cuda->control,
                        cudaMemcpyDeviceToHost));
    uint32_t needed = cuda->control->packs_needed;
    return needed > cuda->system.pack_capacity ? resize_list(&cuda->system, needed) : cudaSuccess;
}

static cudaError_t copy(void *to, const void *from, size_t size)
{
    return cudaMemcpy(to, from, size, cudaMemcpyDefault);
}

/* The next four go between the original order and that of `cuda->ids`. */

static cudaError_t upload_positions(struct cuda *cuda, const struct triple *positions)
{
    size_t count = cuda->engine.model.count;
    double *xy = cuda->staged, *z = xy + 2 * count;
    for (size_t i = 0; i < count; i++) {
        const double *at = positions[cuda->ids[i]].of;
        xy[2 * i] = at[0];
        xy[2 * i + 1] = at[1];
        z[i] = at[2];
    }
    CUDA_TRY(copy(cuda->system.particles.xy, xy, 2 * count * sizeof *xy));
    return copy(cuda->system.particles.z, z, count * sizeof *z);
}

static cudaError_t download_positions(struct cuda *cuda, struct triple *positions)
{
    size_t count = cuda->engine.model.count;
    double *xy = cuda->staged, *z = xy + 2 * count;
    CUDA_TRY(copy(xy, cuda->system.particles.xy, 2 * count * sizeof *xy));
    CUDA_TRY(copy(z, cuda->system.particles.z, count * sizeof *z));
    for (size_t i = 0; i < count; i++)
        positions[cuda->ids[i]] = (struct triple){{xy[2 * i], xy[2 * i + 1], z[i]}};
    return cudaSuccess;
}

static cudaError_t upload_triples(struct cuda *cuda, double *to, const struct triple *from)
{
    size_t stride = cuda->system.stride;
    for (size_t i = 0; i < cuda->engine.model.count; i++)
        for (size_t axis = 0; axis < AXES; axis++)
            cuda->staged[axis * stride + i] = from[cuda->ids[i]].of[axis];
    return copy(to, cuda->staged, stride * sizeof *from);
}

static cudaError_t download_triples(struct cuda *cuda, struct triple *to, const double *from,
                                    double factor)
{
    size_t stride = cuda->system.stride;
    CUDA_TRY(copy(cuda->staged, from, stride * sizeof *to));
    for (size_t i = 0; i < cuda->engine.model.count; i++)
        for (size_t axis = 0; axis < AXES; axis++)
            to[cuda->ids[i]].of[axis] = cuda->staged[axis * stride + i] * factor;
    return cudaSuccess;
}

static cudaError_t load(struct cuda *cuda, const struct state *state)
{
    struct device_system *system = &cuda->system;
    size_t ids_size = state->count * sizeof *cuda->ids;
    CUDA_TRY(allocate_all(cuda));
    CUDA_TRY(resize_list(system, (uint32_t)(expected_neighbours(&system->model) / PACK)));
    *cuda->control = (struct control){.blew_up_at = NEVER, .readings.heat = state->heat};
    CUDA_TRY(copy(system->control, cuda->control, sizeof *cuda->control));
    for (uint32_t i = 0; i < state->count; i++)
        cuda->ids[i] = i;
    CUDA_TRY(copy(system->particles.ids, cuda->ids, ids_size));
    CUDA_TRY(upload_positions(cuda, state->anchors));
    CUDA_TRY(upload_triples(cuda, system->particles.velocities, state->velocities));
    do {
        CUDA_TRY(launch_list_build(system, state->step));
        CUDA_TRY(catch_up(cuda));
    } while (cuda->control->stale_at != NEVER);

    CUDA_TRY(copy(cuda->ids, system->particles.ids, ids_size));
    CUDA_TRY(upload_positions(cuda, state->positions));
    CUDA_TRY(launch_force_and_kick(system, state->step, FORCES_AT_START));
    CUDA_TRY(catch_up(cuda));
    cuda->engine.readings = cuda->control->readings;
    return cudaSuccess;
}

/* Up to where the list is expected to go stale: kernels beyond that step are wasted, and stopping
 * before it leaves the device idle for a moment. */
static uint64_t last_step_to_queue(const struct cuda *cuda, uint64_t target)
{
    uint64_t step = cuda->engine.step, expected = cuda->list_built_at + cuda->list_lifetime + 1;
    uint64_t ahead = expected > step ? expected - step : (step - cuda->list_built_at) / 4;
    ahead = ahead < FEWEST_STEPS_AHEAD ? FEWEST_STEPS_AHEAD : ahead;
    ahead = ahead > MOST_STEPS_AHEAD ? MOST_STEPS_AHEAD : ahead;
    return step + ahead < target ? step + ahead : target;
}

static cudaError_t take_some_steps(struct cuda *cuda, uint64_t target)
{
    struct engine *engine = &cuda->engine;
    uint64_t last = last_step_to_queue(cuda, target);
    for (uint64_t step = engine->step + 1; step <= last; step++) {
        CUDA_TRY(step == cuda->control->stale_at ? launch_list_build(&cuda->system, step)
                                                 : launch_kick_and_drift(&cuda->system, step));
        CUDA_TRY(launch_force_and_kick(&cuda->system, step,
                                       step == target ? FORCES_AND_READINGS : FORCES_OF_STEP));
    }
    CUDA_TRY(catch_up(cuda));
    uint64_t stale_at = cuda->control->stale_at;
    engine->step = stale_at == NEVER ? last : stale_at - 1;
    if (stale_at != NEVER && stale_at != cuda->list_built_at) {
        cuda->list_lifetime = stale_at - cuda->list_built_at;
        cuda->list_built_at = stale_at;
        engine->list_builds++;
    }
    return cudaSuccess;
}

static int advance(struct engine *engine, uint32_t steps, bool measure, struct error *error)
{
    (void)measure; /* without a thermostat, the kinetic energy needs that pass too */
    struct cuda *cuda = (struct cuda *)engine;
    for (uint64_t target = engine->step + steps; engine->step < target;) {
        if (gpu_check(&cuda->gpu, take_some_steps(cuda, target), error) < 0)
            return -1;
        if (cuda->control->blew_up_at != NEVER)
            return engine_blew_up(&engine->model, cuda->control->blew_up_at, error);
    }
    engine->readings = cuda->control->readings;
    return 0;
}

static cudaError_t download(struct cuda *cuda, struct state *state)
{
    const struct device_system *system = &cuda->system;
    CUDA_TRY(copy(cuda->ids, system->particles.ids, state->count * sizeof *cuda->ids));
    CUDA_TRY(download_positions(cuda, state->positions));
    CUDA_TRY(download_triples(cuda, state->anchors, system->anchors, 1));
    CUDA_TRY(download_triples(cuda, state->forces, system->forces, 1));
    return download_triples(cuda, state->velocities, system->particles.velocities,
                            cuda->control->owed_factor);
}

static int save(struct engine *engine, struct state *state, struct error *error)
{
    struct cuda *cuda = (struct cuda *)engine;
    state->step = engine->step;
    state->heat = engine->readings.heat;
    return gpu_check(&cuda->gpu, download(cuda, state), error);
}

/* A failure to free changes no result, so it is not reported. */
static void destroy(struct engine *engine)
{
    struct cuda *cuda = (struct cuda *)engine;
    for (int i = 0; i < cuda->buffer_count; i++)
        cudaFree(cuda->buffers[i]);
    cudaFree(cuda->system.list);
    cudaFreeHost(cuda->control);
    free(cuda->ids);
    free(cuda->staged);
    free(cuda);
}

struct engine *cuda_engine_create(const struct model *model, const struct state *state,
                                  struct gpu *gpu, struct error *error)
{
    if (gpu_open(gpu, error) < 0)
        return NULL;
    struct cuda *cuda = malloc(sizeof *cuda);
    if (!cuda) {
        error_no_memory(error);
        return NULL;
    }
    uint32_t stride = (model->count + BLOCK - 1) / BLOCK * BLOCK;
    *cuda = (struct cuda){
        .engine = {advance, save, destroy, *model, state->step, .list_builds = 1},
        .gpu = *gpu,
        .system = {.model = *model, .stride = stride},
        .ids = malloc(stride * sizeof *cuda->ids),
        .staged = calloc((size_t)stride * AXES, sizeof *cuda->staged),
        .list_built_at = state->step,
    };
    lay_out_cells(&cuda->system);
    if (!cuda->ids || !cuda->staged)
        error_no_memory(error);
    else if (gpu_check(gpu, load(cuda, state), error) == 0)
        return &cuda->engine;
    destroy(&cuda->engine);
    return NULL;
}
