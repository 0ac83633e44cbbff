#include "jobs/cbmbatch/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    MOST_HELPERS = 7,
    STEPS_AT_A_TIME = 64
};

struct loop {
    size_t count;
    parallel_step *step;
    void *context;
    struct error *error; /* written by whoever sets `failed` */
    atomic_size_t next;
    atomic_bool failed;
};

static void *take_steps(void *argument)
{
    struct loop *loop = argument;
    struct error error;
    while (!loop->failed && loop->next < loop->count) {
        size_t first = atomic_fetch_add(&loop->next, STEPS_AT_A_TIME);
        for (size_t i = first; i < first + STEPS_AT_A_TIME && i < loop->count; i++)
            if (loop->step(loop->context, i, &error) < 0 && !atomic_exchange(&loop->failed, true))
                *loop->error = error;
    }
    return NULL;
}

int parallel_for_each(size_t count, parallel_step *step, void *context, struct error *error)
{
    struct loop loop = {.count = count, .step = step, .context = context, .error = error};
    pthread_t helpers[MOST_HELPERS];
    size_t started = 0;
    while (started < MOST_HELPERS && (started + 1) * STEPS_AT_A_TIME < count &&
           pthread_create(&helpers[started], NULL, take_steps, &loop) == 0)
        started++;
    take_steps(&loop);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    return loop.failed ? -1 : 0;
}
