/* Launches the kernels. They are one unit of compilation, as each costs nvcc seconds. */
#include "jobs/workloads/md/cuda/kernels.h"

#include "jobs/workloads/md/cuda/list.cuh"
#include "jobs/workloads/md/cuda/step.cuh"

static uint32_t particle_blocks(const device_system *system)
{
    return (system->model.count + BLOCK - 1) / BLOCK;
}

static search_scales scales_of(const device_system *system)
{
    search_scales scales = {};
    scales.radius = static_cast<float>(search_radius(&system->model));
    for (int axis = 0; axis < AXES; axis++) {
        double side = system->model.box.of[axis], cells = system->grid_size[axis];
        scales.cell_width[axis] = static_cast<float>(side / cells);
        scales.cells_per_length[axis] = static_cast<float>(cells / side);
        scales.cells_per_unit[axis] = static_cast<float>(cells / FIXED_ONE);
        scales.length_per_unit[axis] = static_cast<float>(side / FIXED_ONE);
    }
    return scales;
}

cudaError_t launch_list_build(device_system *system, uint64_t step)
{
    uint32_t blocks = particle_blocks(system);
    count_cells<<<blocks, BLOCK>>>(*system);
    if (system->tile_count > 1)
        sum_tiles<<<system->tile_count, SCAN_BLOCK>>>(*system);
    find_cell_starts<<<system->tile_count, SCAN_BLOCK>>>(*system);
    enter_members<<<blocks, BLOCK>>>(*system);
    move_to_places<<<blocks, BLOCK>>>(*system);
    device_particles sorted = system->spare;
    system->spare = system->particles;
    system->particles = sorted;
    list_neighbours<<<blocks, BLOCK>>>(*system, scales_of(system), step);
    return cudaGetLastError();
}

cudaError_t launch_kick_and_drift(const device_system *system, uint64_t step)
{
    kick_and_drift<<<particle_blocks(system), BLOCK>>>(*system, step);
    return cudaGetLastError();
}

cudaError_t launch_force_and_kick(const device_system *system, uint64_t step, force_pass pass)
{
    const model &model = system->model;
    force_constants constants = {};
    for (int axis = 0; axis < AXES; axis++)
        constants.per_side.of[axis] = 1 / model.box.of[axis];
    constants.cutoff_squared = model.cutoff * model.cutoff;
    constants.rim = search_radius(&model) + model.skin / 2;

    bool measure = pass != FORCES_OF_STEP;
    auto kernel = measure ? force_and_kick<1, true> : force_and_kick<1, false>;
    if (model.count <= MOST_PARTICLES_FOR_TEAMS)
        kernel = measure ? force_and_kick<TEAM, true> : force_and_kick<TEAM, false>;
    kernel<<<force_blocks(model.count), BLOCK>>>(*system, constants, step, pass == FORCES_AT_START);
    return cudaGetLastError();
}
