#include "jobs/workloads/md/cpu/bins.h"

#include "common/sort.h"

#include <stdlib.h>
#include <string.h>

static void free_items(struct bins *bins)
{
    free(bins->cells);
    free(bins->ranks);
    free(bins->sorted);
}

bool bins_prepare(struct bins *bins, uint32_t item_count, uint32_t cell_count)
{
    bins->item_count = item_count;
    bins->cell_count = cell_count;
    if (!bins->starts)
        bins->starts = malloc((cell_count + (size_t)1) * sizeof *bins->starts);
    if (item_count > bins->item_capacity) {
        free_items(bins);
        bins->item_capacity = (size_t)item_count + item_count / 8;
        bins->cells = malloc(bins->item_capacity * sizeof *bins->cells);
        bins->ranks = malloc(bins->item_capacity * sizeof *bins->ranks);
        bins->sorted = malloc(bins->item_capacity * sizeof *bins->sorted);
    }
    return bins->starts && bins->cells && bins->ranks && bins->sorted;
}

void bins_free(struct bins *bins)
{
    free_items(bins);
    free(bins->starts);
}

static void turn_counts_into_starts(struct bins *bins)
{
    uint32_t start = 0, fullest = 0;
    for (uint32_t cell = 0, last = bins->cell_count; cell <= last; cell++) {
        uint32_t count = bins->starts[cell];
        bins->starts[cell] = start;
        start += count;
        fullest = count > fullest ? count : fullest;
    }
    bins->fullest = fullest;
}

void bins_sort(struct bins *bins, const uint32_t *ties, int threads)
{
    uint32_t *starts = bins->starts;
    memset(starts, 0, (bins->cell_count + (size_t)1) * sizeof *starts);
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(static)
        for (uint32_t i = 0; i < bins->item_count; i++)
            bins->ranks[i] = __atomic_fetch_add(&starts[bins->cells[i]], 1, __ATOMIC_RELAXED);
#pragma omp single
        turn_counts_into_starts(bins);
#pragma omp for schedule(static)
        for (uint32_t i = 0; i < bins->item_count; i++)
            bins->sorted[starts[bins->cells[i]] + bins->ranks[i]] =
                (uint64_t)(ties ? ties[i] : 0) << 32 | i;
#pragma omp for schedule(static) nowait
        for (uint32_t cell = 0; cell < bins->cell_count; cell++)
            sort_keys(bins->sorted + starts[cell], starts[cell + 1] - starts[cell]);
    }
}
