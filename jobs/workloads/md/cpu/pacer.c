#include "jobs/workloads/md/cpu/pacer.h"

#include <math.h>

static const double SHORTEST_TRIAL_SECONDS = 0.05, FEWEST_TRIAL_STEPS = 3;
/* The other number of threads is tried once in so many trials' time. */
static const double TRIALS_BETWEEN = 40;
/* Threads that wait for each other spin, so on cores of their own they use all of them. */
static const double SHARE_OF_FREE_CORES = 0.85;
/* Less than this can be chance, or a new neighbour list. */
static const double CLEARLY_FASTER = 2;

bool pacer_is_due(const struct pacer *pacer)
{
    return pacer->most_threads > 1 && pacer->steps >= FEWEST_TRIAL_STEPS &&
           pacer->seconds >= SHORTEST_TRIAL_SECONDS;
}

void pacer_decide(struct pacer *pacer)
{
    double seconds_per_step = pacer->seconds / pacer->steps;
    double cores = pacer->cpu_seconds / pacer->seconds;
    pacer->seconds_to_next_trial -= pacer->seconds;
    bool may_try = pacer->seconds_to_next_trial <= 0;
    if (pacer->threads < pacer->most_threads) {
        if (may_try || CLEARLY_FASTER * seconds_per_step > pacer->seconds_per_step_of_all)
            pacer->threads = pacer->most_threads;
    } else if ((may_try || seconds_per_step > CLEARLY_FASTER * pacer->seconds_per_step_of_all) &&
               cores < SHARE_OF_FREE_CORES * pacer->threads) {
        pacer->threads = (int)fmax(1, SHARE_OF_FREE_CORES * cores);
        pacer->seconds_per_step_of_all = seconds_per_step;
        pacer->seconds_to_next_trial = TRIALS_BETWEEN * pacer->seconds;
    }
    pacer->steps = pacer->seconds = pacer->cpu_seconds = 0;
}
