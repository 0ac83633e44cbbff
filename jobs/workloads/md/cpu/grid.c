/* Finds each particle's neighbours among the sites in the cells around it. */
#include "jobs/workloads/md/cpu/system.h"

#include <stdlib.h>

enum {
    SLICES_PER_RADIUS = 4, /* along x */
    MOST_CELLS_PER_PARTICLE = 4,
    /* What a search can touch, with one more on each axis for rounding. */
    MOST_SPANS = 4 * 4,
    MOST_CELLS = MOST_SPANS * (2 * SLICES_PER_RADIUS + 2)
};

void grid_lay_out(struct grid *grid, const struct model *model)
{
    double radius = search_radius(model), width = radius;
    /* In a thin gas the cells grow, so that their number follows that of the particles. */
    for (;;) {
        double cells = 1;
        for (int axis = 0; axis < AXES; axis++) {
            double per_length = (axis == 0 ? SLICES_PER_RADIUS : 1) / width;
            grid->cells_per_length[axis] = (float)per_length;
            grid->size[axis] = (uint32_t)((model->box.of[axis] + 2 * radius) * per_length) + 1;
            cells *= grid->size[axis];
        }
        if (cells <= (double)MOST_CELLS_PER_PARTICLE * model->count + 1024)
            return;
        width *= 1.25;
    }
}

/* The grid starts one search radius before the box. */
static inline uint32_t cell_along(const struct grid *grid, int axis, float from_grid_start)
{
    int cell = (int)(from_grid_start * grid->cells_per_length[axis]);
    int last = (int)grid->size[axis] - 1;
    return (uint32_t)(cell < 0 ? 0 : cell > last ? last : cell);
}

static uint32_t site_of_item(const struct system *system, uint32_t item)
{
    uint32_t count = system->model->count;
    return item < count ? item : item - count + system->first_ghost_site;
}

static bool sort_candidates(struct system *system, float radius)
{
    const struct grid *grid = &system->grid;
    struct bins *bins = &system->grid_bins;
    uint32_t total = system->model->count + (uint32_t)system->ghost_count;
    if (!bins_prepare(bins, total, grid->size[0] * grid->size[1] * grid->size[2]))
        return false;
#pragma omp parallel for schedule(static) num_threads(system->threads)
    for (uint32_t i = 0; i < total; i++) {
        const double *at = system->sites[site_of_item(system, i)].at.of;
        uint32_t cell = 0;
        for (int axis = AXES - 1; axis >= 0; axis--)
            cell = cell * grid->size[axis] + cell_along(grid, axis, (float)at[axis] + radius);
        bins->cells[i] = cell;
    }
    bins_sort(bins, NULL, system->threads);
#pragma omp parallel for schedule(static) num_threads(system->threads)
    for (uint32_t i = 0; i < total; i++) {
        uint32_t site = site_of_item(system, bins_item_at(bins, i));
        system->candidates.entries[i] = site_entry(site);
        for (int axis = 0; axis < AXES; axis++)
            system->candidates.of[axis][i] = (float)system->sites[site].at.of[axis];
    }
    return true;
}

static uint32_t find_neighbours(const struct system *system, uint32_t particle, float radius,
                                uint32_t *found)
{
    const struct grid *grid = &system->grid;
    struct search search = {&system->candidates, {0}, radius * radius, site_entry(particle)};
    uint32_t low[AXES], high[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        search.centre[axis] = (float)system->anchors[particle].of[axis];
        low[axis] = cell_along(grid, axis, search.centre[axis]);
        high[axis] = cell_along(grid, axis, search.centre[axis] + 2 * radius);
    }
    struct span spans[MOST_SPANS];
    int span_count = 0;
    for (size_t z = low[2]; z <= high[2]; z++) {
        for (size_t y = low[1]; y <= high[1]; y++) {
            const uint32_t *row =
                system->grid_bins.starts + (z * grid->size[1] + y) * grid->size[0];
            spans[span_count++] = (struct span){row[low[0]], row[high[0] + 1]};
        }
    }
    return system->kernels->collect(&search, spans, span_count, found);
}

static bool reserve(struct chunk *chunk, size_t entries)
{
    if (chunk->list && entries <= chunk->list_capacity)
        return true;
    free(chunk->list);
    chunk->list_capacity = entries + entries / 8 + 1;
    chunk->list = malloc(chunk->list_capacity * sizeof *chunk->list);
    return chunk->list != NULL;
}

/* `rows` has a row of `stride` entries for each particle of a chunk. */
static bool list_chunk(const struct system *system, uint32_t number, float radius, uint32_t *rows,
                       size_t stride)
{
    struct chunk *chunk = &system->chunks[number];
    uint32_t counts[CHUNK] = {0}, first = number * CHUNK;
    for (uint32_t i = 0; first + i < chunk_end(system, number); i++)
        counts[i] = find_neighbours(system, first + i, radius, rows + i * stride);

    size_t total = 0;
    for (size_t group = 0; group < GROUPS_PER_CHUNK; group++) {
        uint32_t length = 0;
        for (size_t i = group * GROUP; i < (group + 1) * GROUP; i++)
            length = counts[i] > length ? counts[i] : length;
        length += length % ROWS_PER_TURN;
        chunk->lengths[group] = length;
        total += (size_t)length * GROUP;
    }
    if (!reserve(chunk, total))
        return false;

    uint32_t *list = chunk->list, filler = site_entry(system->first_ghost_site - 1);
    for (size_t group = 0; group < GROUPS_PER_CHUNK; group++, rows += GROUP * stride) {
        uint32_t length = chunk->lengths[group];
        for (size_t lane = 0; lane < GROUP; lane++)
            for (uint32_t k = counts[group * GROUP + lane]; k < length; k++)
                rows[lane * stride + k] = filler;
        for (size_t k = 0; k < length; k++)
#pragma GCC unroll 8
            for (size_t lane = 0; lane < GROUP; lane++)
                *list++ = rows[lane * stride + k];
    }
    return true;
}

bool grid_list_neighbours(struct system *system)
{
    float radius = (float)search_radius(system->model);
    if (!sort_candidates(system, radius))
        return false;
    const struct bins *bins = &system->grid_bins;
    size_t most = (size_t)MOST_CELLS * bins->fullest;
    /* An odd number of cache lines keeps the rows from evicting each other. */
    size_t stride =
        ((most < bins->item_count ? most : bins->item_count) + SEARCH_SLACK) / 32 * 32 + 48;
    bool has_memory = true;
    shares_deal(system->shares, system->threads, system->chunk_count);
#pragma omp parallel num_threads(system->threads) reduction(&& : has_memory)
    {
        uint32_t *rows = malloc(CHUNK * stride * sizeof *rows);
        for (struct turn turn = {0}; shares_take(system->shares, system->threads, &turn);)
            has_memory = has_memory && rows && list_chunk(system, turn.chunk, radius, rows, stride);
        free(rows);
    }
    return has_memory;
}
