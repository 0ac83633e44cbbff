/* Times the CPU designs of Heinemann's thesis (Frankfurt, 2023). Each task decodes into a list that
 * grows, and the lists are then copied into one. Nothing is read or sorted meanwhile. */
#include "common/clock.h"
#include "tests/bench/designs/sample.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct task {
    size_t first_span, span_count;
    struct hit *hits;
    size_t count, capacity, position;
};

static size_t plan_by_components(const struct timeslice *slice, struct task *tasks)
{
    size_t count = 0;
    for (size_t i = 0; i < slice->component_count; i++) {
        const struct component *component = &slice->components[i];
        if (component->link >= 0 && component->microslice_count > 0)
            tasks[count++] = (struct task){.first_span = component->first_descriptor,
                                           .span_count = component->microslice_count};
    }
    return count;
}

static size_t plan_by_microslices(const struct timeslice *slice, struct task *tasks)
{
    for (size_t i = 0; i < slice->microslice_count; i++)
        tasks[i] = (struct task){.first_span = i, .span_count = 1};
    return slice->microslice_count;
}

static const struct design {
    const char *name;
    size_t (*plan)(const struct timeslice *slice, struct task *tasks);
} designs[] = {
    {"threads over components", plan_by_components},
    {"threads over microslices", plan_by_microslices},
};

static bool append(struct task *task, struct hit hit)
{
    if (task->count == task->capacity) {
        task->capacity = 2 * task->capacity + 16;
        struct hit *larger = realloc(task->hits, task->capacity * sizeof hit);
        if (!larger)
            return false;
        task->hits = larger;
    }
    task->hits[task->count++] = hit;
    return true;
}

static bool run_task(const struct sample *sample, size_t number, struct task *shared)
{
    struct task task = *shared; /* its neighbours in memory belong to other threads */
    const uint32_t *raw = sample->slices[number].raw.data;
    bool has_memory = true;
    for (size_t i = 0; i < task.span_count; i++) {
        struct span span = sample->spans[number][task.first_span + i];
        const uint32_t *routes = sample->tables[span.link].route;
        for (uint32_t word = 0; has_memory && word < span.words; word++) {
            struct hit hit;
            if (decode_word(&span.start, raw[span.first_word + word], routes, &hit))
                has_memory = append(&task, hit);
        }
    }
    *shared = task;
    return has_memory;
}

/* Leaves `*count` hits in `result`. */
static int decode(const struct design *design, const struct sample *sample, size_t number,
                  struct buffer *result, size_t *count, struct error *error)
{
    struct task *tasks = calloc(sample->slices[number].microslice_count, sizeof *tasks);
    if (!tasks)
        return error_no_memory(error);
    size_t task_count = design->plan(&sample->slices[number], tasks), failures = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : failures)
    for (size_t i = 0; i < task_count; i++)
        failures += !run_task(sample, number, &tasks[i]);
    *count = 0;
    for (size_t i = 0; i < task_count; i++) {
        tasks[i].position = *count;
        *count += tasks[i].count;
    }
    int status = failures ? error_no_memory(error)
                          : buffer_reserve(result, *count * sizeof(struct hit), error);
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < task_count; i++) {
        if (status == 0 && tasks[i].hits)
            memcpy((struct hit *)result->data + tasks[i].position, tasks[i].hits,
                   tasks[i].count * sizeof(struct hit));
        free(tasks[i].hits);
    }
    free(tasks);
    return status;
}

/* All timeslices once. Only the decoding counts into `seconds`. */
static int run_round(const struct design *design, const struct sample *sample,
                     struct buffer *result, double *seconds, struct error *error)
{
    struct digest found = {0};
    for (size_t number = 0; number < sample->count; number++) {
        size_t count = 0;
        double last = clock_seconds();
        if (decode(design, sample, number, result, &count, error) < 0)
            return -1;
        *seconds += clock_lap(&last);
        const struct hit *hits = result->data;
        for (size_t i = 0; i < count; i++)
            digest_add(&found, hits[i].time, hits[i].payload);
    }
    return digest_check(sample, &found, design->name, error);
}

static int measure(const struct sample *sample, int rounds, struct error *error)
{
    struct buffer result = {0};
    int status = 0;
    fputs("\"seconds\": {", stdout);
    for (size_t i = 0; status == 0 && i < sizeof designs / sizeof *designs; i++) {
        double best = INFINITY;
        /* One more, as the first also warms up. */
        for (int round = 0; status == 0 && round <= rounds; round++) {
            double seconds = 0;
            status = run_round(&designs[i], sample, &result, &seconds, error);
            best = fmin(best, seconds);
        }
        printf("%s\"%s\": %.9f", i ? ", " : "", designs[i].name, best);
    }
    fputs("}, ", stdout);
    buffer_free(&result);
    return status;
}

int main(int argc, char **argv)
{
    return sample_main(argc, argv, measure);
}
