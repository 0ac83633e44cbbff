/* The CPU backend. A link's words come in epoch order, so it never sorts a whole timeslice: it
 * finds the runs of each epoch, and decodes and sorts a few epochs at a time in the cache. */
#include "common/clock.h"
#include "unpacker/backend.h"
#include "unpacker/cpu/plan.h"
#include "unpacker/cpu/sort.h"

#include <stdlib.h>

struct cpu {
    struct backend backend;
    const struct kernels *kernels;
    struct link_table *tables;
};

struct state {
    struct buffer lists; /* a run_list per part */
    size_t lists_made;
    struct plan plan;
};

struct scratch {
    struct sort_bins bins;
    struct buffer hits;
};

bool simd_is_available(enum simd_level level)
{
#ifdef __x86_64__
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
    if (level == SIMD_AVX2)
        return avx2;
    if (level == SIMD_AVX512)
        return avx2 && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512vl");
#endif
    return level == SIMD_AUTO || level == SIMD_NONE;
}

static const struct kernels *const kernels_by_level[] = {
#ifdef __x86_64__
    [SIMD_AVX512] = &kernels_avx512,
    [SIMD_AVX2] = &kernels_avx2,
#endif
    [SIMD_NONE] = &kernels_scalar,
};

static int begin(struct backend *backend, struct workpiece *piece, struct worker *worker)
{
    (void)backend;
    struct state *state = piece->state;
    size_t parts = piece->slice.part_count;
    if (buffer_reserve(&state->lists, parts * sizeof(struct run_list), &worker->error) < 0)
        return -1;
    struct run_list *lists = state->lists.data;
    for (; state->lists_made < parts; state->lists_made++)
        lists[state->lists_made] = (struct run_list){0};
    return 0;
}

static int load(struct backend *backend, struct workpiece *piece, size_t first_part,
                size_t part_end, struct worker *worker)
{
    const struct cpu *cpu = (const struct cpu *)backend;
    struct run_list *lists = ((struct state *)piece->state)->lists.data;
    for (size_t part = first_part; part < part_end; part++) {
        if (backend_load_part(piece, part, worker) < 0)
            return -1;
        double last = clock_seconds();
        if (runs_find(cpu->kernels, cpu->tables, &piece->slice, &piece->slice.parts[part],
                      &lists[part], worker->links, &worker->error) < 0)
            return -1;
        worker->seconds[STAGE_DECODE] += clock_lap(&last);
    }
    return 0;
}

static int plan(struct backend *backend, struct workpiece *piece, struct worker *worker)
{
    (void)backend;
    struct state *state = piece->state;
    double last = clock_seconds();
    int status =
        plan_make(&state->plan, state->lists.data, piece->slice.part_count, &worker->error);
    worker->seconds[STAGE_SORT] += clock_lap(&last);
    piece->batch_count = state->plan.batch_count;
    return status;
}

/* Returns the number of epochs from the window's first to its last. */
static uint32_t find_epoch_range(struct window *window)
{
    uint32_t lowest = LAST_EPOCH, highest = 0;
    for (size_t i = 0; i < window->run_count; i++) {
        uint32_t epoch = window->runs[i].epoch;
        lowest = epoch < lowest ? epoch : lowest;
        highest = epoch > highest ? epoch : highest;
    }
    window->first_epoch = lowest;
    return highest - lowest + 1;
}

static int unpack(struct backend *backend, struct workpiece *piece, size_t number,
                  struct batch *out, struct worker *worker)
{
    const struct cpu *cpu = (const struct cpu *)backend;
    const struct plan *plan = &((const struct state *)piece->state)->plan;
    const struct planned_batch *batch = (const struct planned_batch *)plan->batches.data + number;
    const struct planned_window *windows = plan->windows.data;
    struct scratch *scratch = worker->scratch;
    struct digis *digis = &out->digis;
    double last = clock_seconds();
    if (digis_reserve(digis, batch->words, &worker->error) < 0)
        return -1;
    for (size_t i = batch->first_window; i < batch->window_end; i++) {
        size_t first_run = i > 0 ? windows[i - 1].run_end : 0;
        struct window window = {.raw = piece->slice.raw.data,
                                .runs = (const struct run *)plan->runs.data + first_run,
                                .run_count = windows[i].run_end - first_run};
        uint32_t epochs = find_epoch_range(&window);
        size_t room = 2 * (size_t)windows[i].words * sizeof(struct hit);
        if (buffer_reserve(&scratch->hits, room, &worker->error) < 0)
            return -1;
        struct hit *hits = scratch->hits.data;
        size_t count = cpu->kernels->decode(&window, cpu->tables, hits, worker->links);
        worker->seconds[STAGE_DECODE] += clock_lap(&last);
        const struct hit *sorted = sort_hits(cpu->kernels, hits, hits + count, count,
                                             epochs * EPOCH_CLOCKS, &scratch->bins);
        cpu->kernels->append(sorted, count, window.first_epoch, digis);
        worker->seconds[STAGE_SORT] += clock_lap(&last);
    }
    /* One very dense epoch must not leave every thread with a huge buffer. */
    if (scratch->hits.capacity > 64 * BATCH_DIGIS * sizeof(struct hit))
        buffer_free(&scratch->hits);
    return 0;
}

static void free_scratch(void *scratch)
{
    buffer_free(&((struct scratch *)scratch)->hits);
}

static void free_state(void *memory)
{
    struct state *state = memory;
    struct run_list *lists = state->lists.data;
    for (size_t i = 0; i < state->lists_made; i++)
        buffer_free(&lists[i].storage);
    buffer_free(&state->lists);
    plan_free(&state->plan);
}

static void destroy(struct backend *backend)
{
    free(((struct cpu *)backend)->tables);
    free(backend);
}

struct backend *cpu_backend_create(const struct unpack_settings *settings, enum simd_level level,
                                   struct error *error)
{
    struct cpu *cpu = malloc(sizeof *cpu);
    if (!cpu || !(cpu->tables = tables_make(settings->cabling))) {
        free(cpu);
        error_no_memory(error);
        return NULL;
    }
    cpu->kernels = kernels_by_level[level];
    cpu->backend = (struct backend){
        .scratch_size = sizeof(struct scratch),
        .state_size = sizeof(struct state),
        .timeslices_at_once = 2,
        .load_bytes = 1 << 20,
        .begin = begin,
        .load = load,
        .plan = plan,
        .unpack = unpack,
        .free_scratch = free_scratch,
        .free_state = free_state,
        .destroy = destroy,
    };
    return &cpu->backend;
}
