#include "jobs/cbmbatch/commands/watch.h"

#include "common/clock.h"
#include "common/program.h"
#include "jobs/cbmbatch/commands/access.h"
#include "jobs/cbmbatch/dataset/overview.h"

enum {
    LONGEST_PAUSE_SECONDS = 30
};

static int look_again(struct dataset *dataset, bool *database_down, struct error *error)
{
    if (dataset_connect(dataset, error) == 0) {
        if (dataset->row.id == UNKNOWN)
            return error_set(error, ERROR_MISSING_INPUT, "%s has been removed", dataset->name);
        if (look_at(dataset, error) == 0) {
            *database_down = false;
            return 0;
        }
    }
    if (error->kind != ERROR_UNAVAILABLE)
        return -1;
    if (!*database_down)
        program_say("going on with the result files alone: %s", error->message);
    *database_down = true;
    dataset_release(dataset);
    return look_at(dataset, error);
}

int watch_dataset(struct dataset *dataset, double shortest_pause,
                  void (*show)(const struct dataset *, void *context), void *context,
                  struct error *error)
{
    bool database_down = false, in_doubt = false;
    for (double start = clock_seconds();;) {
        double before = clock_seconds();
        if (look_again(dataset, &database_down, error) < 0)
            return -1;
        show(dataset, context);
        if (!in_doubt)
            say_doubt(dataset);
        in_doubt = dataset->in_doubt;
        struct overview overview = overview_of(dataset);
        if (overview.active == 0 && !dataset->has_jobs && dataset->planned == 0)
            return 0;

        /* A long run, or a slow look, asks less often: the controller serves everyone. */
        double now = clock_seconds(), pause = (now - start) / 20 + 2 * (now - before);
        clock_sleep(shortest_pause +
                    (pause < LONGEST_PAUSE_SECONDS ? pause : LONGEST_PAUSE_SECONDS));
    }
}
