#include "jobs/cbmbatch/dataset/watch.h"

#include "common/clock.h"
#include "jobs/cbmbatch/dataset/overview.h"
#include "jobs/cbmbatch/dataset/reconcile.h"

enum {
    LONGEST_PAUSE_SECONDS = 30
};

int watch_dataset(struct dataset *dataset, double shortest_pause,
                  void (*show)(const struct dataset *, void *context), void *context,
                  struct error *error)
{
    bool in_doubt = false;
    for (double start = clock_seconds();;) {
        double before = clock_seconds();
        if (dataset_look_at(dataset, error) < 0)
            return -1;
        show(dataset, context);
        if (!in_doubt)
            dataset_say_doubt(dataset);
        in_doubt = dataset->in_doubt;
        struct overview overview = overview_of(dataset);
        if (dataset->outlook.is_stuck ||
            (overview.active == 0 && !dataset->has_jobs && dataset->planned == 0))
            return 0;

        /* A long run, or a slow look, asks less often: the controller serves everyone. */
        double now = clock_seconds(), pause = (now - start) / 20 + 2 * (now - before);
        clock_sleep(shortest_pause +
                    (pause < LONGEST_PAUSE_SECONDS ? pause : LONGEST_PAUSE_SECONDS));
    }
}
