/* Chooses the number of threads as a run goes. The threads meet several times in each step, so on
 * cores that other processes use too, a step of 0.1 ms waits for whole time slices. Fewer threads
 * are then many times faster, and the result is the same. */
#ifndef CBM_MD_CPU_PACER_H
#define CBM_MD_CPU_PACER_H

#include <stdbool.h>

/* Set both numbers of threads, and leave the rest 0. */
struct pacer {
    int threads, most_threads;
    /* Since the last decision. The caller adds to them. */
    double steps, seconds, cpu_seconds;

    int crowded_trials; /* with all threads, in a row */
    double seconds_per_step_of_all;
    double seconds_to_next_trial;
};

bool pacer_is_due(const struct pacer *pacer);
void pacer_decide(struct pacer *pacer);

#endif
