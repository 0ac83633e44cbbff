#include "jobs/workloads/md/cpu/system.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SITES = UINT32_MAX / DOUBLES_PER_SITE
};
static const double FAR_AWAY = 1e3 * LONGEST_BOX;

static void *aligned_zeros(size_t alignment, size_t size)
{
    void *memory = aligned_alloc(alignment, size);
    return memory ? memset(memory, 0, size) : NULL;
}

static void free_ghosts(struct system *system)
{
    free(system->ghosts);
    free(system->candidates.entries);
    for (int axis = 0; axis < AXES; axis++)
        free(system->candidates.of[axis]);
}

/* Keeps the particles' sites. */
static bool make_room_for_ghosts(struct system *system, size_t count)
{
    if (system->sites && count <= system->ghost_capacity)
        return true;
    size_t capacity = count + count / 8 + 1, total = system->first_ghost_site + capacity;
    struct site *sites =
        total <= MOST_SITES ? aligned_zeros(_Alignof(struct site), total * sizeof *sites) : NULL;
    if (!sites)
        return false;
    if (system->sites)
        memcpy(sites, system->sites, system->first_ghost_site * sizeof *sites);
    free(system->sites);
    system->sites = sites;
    sites[system->first_ghost_site - 1].at.of[0] = FAR_AWAY;

    free_ghosts(system);
    system->ghost_capacity = capacity;
    system->ghosts = malloc(capacity * sizeof *system->ghosts);
    struct candidates *candidates = &system->candidates;
    candidates->entries = calloc(total + SEARCH_SLACK, sizeof *candidates->entries);
    for (int axis = 0; axis < AXES; axis++)
        candidates->of[axis] = calloc(total + SEARCH_SLACK, sizeof *candidates->of[axis]);
    return system->ghosts && candidates->entries && candidates->of[0] && candidates->of[1] &&
           candidates->of[2];
}

int system_create(struct system *system, const struct model *model, const struct state *state,
                  const struct kernels *kernels, int threads, struct error *error)
{
    uint32_t count = model->count, chunk_count = (count + CHUNK - 1) / CHUNK;
    *system = (struct system){
        .model = model,
        .kernels = kernels,
        .threads = threads,
        .ids = malloc(count * sizeof *system->ids),
        .anchors = malloc(count * sizeof *system->anchors),
        .velocities = malloc(count * sizeof *system->velocities),
        .forces = malloc(count * sizeof *system->forces),
        .first_ghost_site = chunk_count * CHUNK + 1,
        .chunks = aligned_zeros(_Alignof(struct chunk), chunk_count * sizeof *system->chunks),
        .totals = calloc(chunk_count, sizeof *system->totals),
        .chunk_count = chunk_count,
        .shares = aligned_zeros(_Alignof(struct share), (size_t)threads * sizeof *system->shares),
        .spare_triples = malloc(count * sizeof *system->spare_triples),
        .spare_ids = malloc(count * sizeof *system->spare_ids),
    };
    if (!system->ids || !system->anchors || !system->velocities || !system->forces ||
        !system->chunks || !system->totals || !system->shares || !system->spare_triples ||
        !system->spare_ids || !make_room_for_ghosts(system, 0))
        return error_no_memory(error);
    grid_lay_out(&system->grid, model);
    for (uint32_t i = 0; i < count; i++) {
        system->ids[i] = i;
        system->anchors[i] = state->anchors[i];
        system->velocities[i] = state->velocities[i];
    }
    if (system_build_list(system, error) < 0)
        return -1;
    for (uint32_t i = 0; i < count; i++)
        system->sites[i].at = state->positions[system->ids[i]];
    return 0;
}

void system_free(struct system *system)
{
    for (uint32_t i = 0; system->chunks && i < system->chunk_count; i++)
        free(system->chunks[i].list);
    free(system->chunks);
    free(system->totals);
    free(system->shares);
    free(system->ids);
    free(system->anchors);
    free(system->velocities);
    free(system->forces);
    free(system->sites);
    free(system->spare_triples);
    free(system->spare_ids);
    free_ghosts(system);
    bins_free(&system->curve_bins);
    bins_free(&system->grid_bins);
}

static bool sort_along_curve(struct system *system)
{
    const struct model *model = system->model;
    struct bins *bins = &system->curve_bins;
    uint32_t side = 1U << curve_bits(model->count);
    if (!bins_prepare(bins, model->count, side * side * side))
        return false;
    struct triple scale;
    for (int axis = 0; axis < AXES; axis++)
        scale.of[axis] = (side - 1e-6) / model->box.of[axis];
#pragma omp parallel for schedule(static) num_threads(system->threads)
    for (uint32_t i = 0; i < model->count; i++) {
        const double *at = system->anchors[i].of;
        bins->cells[i] =
            curve_cell((uint32_t)(at[0] * scale.of[0]), (uint32_t)(at[1] * scale.of[1]),
                       (uint32_t)(at[2] * scale.of[2]));
    }
    bins_sort(bins, system->ids, system->threads);

    struct triple *anchors = system->spare_triples, *velocities = system->forces;
    uint32_t *ids = system->spare_ids;
#pragma omp parallel for schedule(static) num_threads(system->threads)
    for (uint32_t i = 0; i < model->count; i++) {
        uint32_t from = bins_item_at(bins, i);
        system->sites[i].at = anchors[i] = system->anchors[from];
        velocities[i] = system->velocities[from];
        ids[i] = system->ids[from];
    }
    system->spare_triples = system->anchors;
    system->forces = system->velocities;
    system->spare_ids = system->ids;
    system->anchors = anchors;
    system->velocities = velocities;
    system->ids = ids;
    return true;
}

/* Returns the number of a chunk's ghosts, and writes them unless `ghosts` is NULL. The search
 * radius is below every side of the box, so only the adjacent images can matter. */
static size_t find_ghosts(const struct system *system, uint32_t chunk, double radius,
                          struct ghost *ghosts)
{
    size_t count = 0;
    for (uint32_t i = chunk * CHUNK; i < chunk_end(system, chunk); i++) {
        int low[AXES], high[AXES], images = 1;
        for (int axis = 0; axis < AXES; axis++) {
            double at = system->anchors[i].of[axis];
            low[axis] = -(at > system->model->box.of[axis] - radius);
            high[axis] = at < radius;
            images *= high[axis] - low[axis] + 1;
        }
        count += (size_t)images - 1;
        if (!ghosts || images == 1)
            continue;
        for (int z = low[2]; z <= high[2]; z++)
            for (int y = low[1]; y <= high[1]; y++)
                for (int x = low[0]; x <= high[0]; x++)
                    if (x || y || z)
                        *ghosts++ = (struct ghost){i, {(int8_t)x, (int8_t)y, (int8_t)z}};
    }
    return count;
}

static bool make_ghosts(struct system *system)
{
    struct chunk *chunks = system->chunks;
    double radius = search_radius(system->model);
#pragma omp parallel for schedule(static) num_threads(system->threads)
    for (uint32_t chunk = 0; chunk < system->chunk_count; chunk++)
        chunks[chunk].first_ghost = find_ghosts(system, chunk, radius, NULL);
    system->ghost_count = 0;
    for (uint32_t chunk = 0; chunk < system->chunk_count; chunk++) {
        size_t count = chunks[chunk].first_ghost;
        chunks[chunk].first_ghost = system->ghost_count;
        system->ghost_count += count;
    }
    if (!make_room_for_ghosts(system, system->ghost_count))
        return false;
#pragma omp parallel for schedule(static) num_threads(system->threads)
    for (uint32_t chunk = 0; chunk < system->chunk_count; chunk++)
        find_ghosts(system, chunk, radius, system->ghosts + chunks[chunk].first_ghost);
    system_move_ghosts(system);
    return true;
}

void system_move_ghosts(struct system *system)
{
    const struct triple box = system->model->box;
    struct site *ghost_sites = system->sites + system->first_ghost_site;
#pragma omp parallel for schedule(static) num_threads(system->threads)
    for (size_t i = 0; i < system->ghost_count; i++) {
        struct ghost ghost = system->ghosts[i];
        const double *at = system->sites[ghost.owner].at.of;
        ghost_sites[i].at =
            (struct triple){{at[0] + ghost.image[0] * box.of[0], at[1] + ghost.image[1] * box.of[1],
                             at[2] + ghost.image[2] * box.of[2]}};
    }
}

int system_build_list(struct system *system, struct error *error)
{
    return sort_along_curve(system) && make_ghosts(system) && grid_list_neighbours(system)
               ? 0
               : error_no_memory(error);
}
