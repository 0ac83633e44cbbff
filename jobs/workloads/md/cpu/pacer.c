#include "jobs/workloads/md/cpu/pacer.h"

#include <math.h>

static const double SHORTEST_TRIAL_SECONDS = 0.05, FEWEST_TRIAL_STEPS = 3;
/* The other number of threads is tried at least once in so many trials' time. */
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

/* One trial with idle cores proves nothing: threads also wait for the kernel, as when all lists
 * grow. So it takes two in a row, and fewer threads stay long only if later ones agree. */
static void decide_with_all(struct pacer *pacer, double seconds_per_step)
{
    double cores = pacer->cpu_seconds / pacer->seconds;
    pacer->crowded_trials =
        cores < SHARE_OF_FREE_CORES * pacer->threads ? pacer->crowded_trials + 1 : 0;
    if (pacer->crowded_trials < 2 ||
        (pacer->seconds_to_next_trial > 0 &&
         seconds_per_step <= CLEARLY_FASTER * pacer->seconds_per_step_of_all))
        return;
    pacer->threads = (int)fmax(1, SHARE_OF_FREE_CORES * cores);
    pacer->seconds_per_step_of_all = seconds_per_step;
    pacer->seconds_to_next_trial =
        fmin(TRIALS_BETWEEN, pow(4, pacer->crowded_trials - 2) - 1) * pacer->seconds;
}

static void decide_with_fewer(struct pacer *pacer, double seconds_per_step)
{
    if (CLEARLY_FASTER * seconds_per_step > pacer->seconds_per_step_of_all)
        pacer->seconds_to_next_trial = TRIALS_BETWEEN * pacer->seconds;
    else if (pacer->seconds_to_next_trial > 0)
        return;
    pacer->threads = pacer->most_threads;
}

void pacer_decide(struct pacer *pacer)
{
    pacer->seconds_to_next_trial -= pacer->seconds;
    if (pacer->threads == pacer->most_threads)
        decide_with_all(pacer, pacer->seconds / pacer->steps);
    else
        decide_with_fewer(pacer, pacer->seconds / pacer->steps);
    pacer->steps = pacer->seconds = pacer->cpu_seconds = 0;
}
