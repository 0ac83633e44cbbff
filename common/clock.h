/* A stopwatch, and a pause. */
#ifndef CBM_COMMON_CLOCK_H
#define CBM_COMMON_CLOCK_H

#include <time.h>

/* Seconds since an arbitrary moment. They never go back. */
static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Returns the seconds since `*last`, and restarts it. */
static inline double clock_lap(double *last)
{
    double before = *last;
    *last = clock_seconds();
    return *last - before;
}

static inline void clock_sleep(double seconds)
{
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)(1e9 * (seconds - (double)whole))}, NULL);
}

#endif
