#include "unpacker/cpu/plan.h"

/* The hits of a window, twice, and its bins should fit the level 1 cache. */
enum {
    WINDOW_WORDS = 2048
};

/* One epoch, or several if the timeslice has far more epochs than data. */
struct cell {
    uint32_t words;
    uint32_t runs;
    uint32_t window;
};

struct grid {
    uint32_t first_epoch;
    unsigned shift;
    size_t cell_count, run_count, words;
};

static struct grid choose_grid(const struct run_list *lists, size_t list_count)
{
    struct grid grid = {.first_epoch = LAST_EPOCH};
    uint32_t last_epoch = 0;
    for (const struct run_list *list = lists; list < lists + list_count; list++) {
        grid.run_count += list->count;
        grid.words += list->words;
        if (list->lowest_epoch < grid.first_epoch)
            grid.first_epoch = list->lowest_epoch;
        if (list->highest_epoch > last_epoch)
            last_epoch = list->highest_epoch;
    }
    if (grid.run_count == 0)
        return grid;
    /* A few hits that lie far apart must not cost a cell for every epoch between them. */
    while ((last_epoch - grid.first_epoch) >> grid.shift > grid.run_count + grid.words / 64)
        grid.shift++;
    grid.cell_count = ((last_epoch - grid.first_epoch) >> grid.shift) + 1;
    return grid;
}

static size_t cell_of(const struct grid *grid, const struct run *run)
{
    return (run->epoch - grid->first_epoch) >> grid->shift;
}

static void fill_cells(struct cell *cells, struct grid grid, const struct run_list *lists,
                       size_t list_count)
{
    memset(cells, 0, grid.cell_count * sizeof *cells);
    for (const struct run_list *list = lists; list < lists + list_count; list++) {
        const struct run *runs = list->storage.data;
        for (size_t i = 0; i < list->count; i++) {
            struct cell *cell = &cells[cell_of(&grid, &runs[i])];
            cell->words += runs[i].count;
            cell->runs++;
        }
    }
}

/* Leaves each window's `run_end` at its start, from where placing the runs raises it. */
static uint32_t cut_windows(struct planned_window *windows, struct cell *cells, size_t cell_count)
{
    uint32_t count = 0, runs = 0;
    for (struct cell *cell = cells; cell < cells + cell_count; cell++) {
        if (cell->words == 0)
            continue;
        if (count == 0 || windows[count - 1].words + cell->words > WINDOW_WORDS)
            windows[count++] = (struct planned_window){.run_end = runs};
        windows[count - 1].words += cell->words;
        cell->window = count - 1;
        runs += cell->runs;
    }
    return count;
}

static void place_runs(struct plan *plan, struct grid grid, const struct run_list *lists,
                       size_t list_count)
{
    const struct cell *cells = plan->cells.data;
    struct planned_window *windows = plan->windows.data;
    struct run *placed = plan->runs.data;
    for (const struct run_list *list = lists; list < lists + list_count; list++) {
        const struct run *runs = list->storage.data;
        for (size_t i = 0; i < list->count; i++)
            placed[windows[cells[cell_of(&grid, &runs[i])].window].run_end++] = runs[i];
    }
}

static void cut_batches(struct plan *plan, uint32_t window_count)
{
    const struct planned_window *windows = plan->windows.data;
    struct planned_batch *first = plan->batches.data, *batch = first;
    *batch = (struct planned_batch){0};
    for (uint32_t window = 0; window < window_count; window++) {
        if (batch->words >= BATCH_DIGIS)
            *++batch = (struct planned_batch){.first_window = window};
        batch->window_end = window + 1;
        batch->words += windows[window].words;
    }
    plan->batch_count = (size_t)(batch - first) + 1;
}

int plan_make(struct plan *plan, const struct run_list *lists, size_t list_count,
              struct error *error)
{
    struct grid grid = choose_grid(lists, list_count);
    size_t most_batches = grid.words / BATCH_DIGIS + 1;
    if (buffer_reserve(&plan->cells, grid.cell_count * sizeof(struct cell), error) < 0 ||
        buffer_reserve(&plan->windows, grid.cell_count * sizeof(struct planned_window), error) <
            0 ||
        buffer_reserve(&plan->runs, grid.run_count * sizeof(struct run), error) < 0 ||
        buffer_reserve(&plan->batches, most_batches * sizeof(struct planned_batch), error) < 0)
        return -1;
    fill_cells(plan->cells.data, grid, lists, list_count);
    uint32_t window_count = cut_windows(plan->windows.data, plan->cells.data, grid.cell_count);
    place_runs(plan, grid, lists, list_count);
    cut_batches(plan, window_count);
    return 0;
}

void plan_free(struct plan *plan)
{
    buffer_free(&plan->runs);
    buffer_free(&plan->windows);
    buffer_free(&plan->batches);
    buffer_free(&plan->cells);
}
