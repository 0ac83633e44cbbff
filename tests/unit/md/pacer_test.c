/* The choice of threads, on simulated machines. */
#include "jobs/workloads/md/cpu/pacer.h"
#include "tests/unit/common/support/testing.h"

#include <math.h>

/* Returns the step's seconds. */
static double take_step(struct pacer *pacer, double seconds, double busy_cores)
{
    pacer->steps++;
    pacer->seconds += seconds;
    pacer->cpu_seconds += seconds * fmin(busy_cores, pacer->threads);
    if (pacer_is_due(pacer))
        pacer_decide(pacer);
    return seconds;
}

/* The share of a minute that is spent with all 8 threads. */
static double share_with_all_threads(double cores, double step_of_all, double step_of_fewer)
{
    struct pacer pacer = {.threads = 8, .most_threads = 8};
    double with_all = 0, with_fewer = 0;
    while (with_all + with_fewer < 60) {
        if (pacer.threads == 8)
            with_all += take_step(&pacer, step_of_all, cores);
        else
            with_fewer += take_step(&pacer, step_of_fewer, cores);
    }
    return with_all / (with_all + with_fewer);
}

static void fewer_threads_run_only_where_they_are_faster(void **unused)
{
    (void)unused;
    assert_true(share_with_all_threads(8, 0.001, 0.004) == 1);
    assert_true(share_with_all_threads(3, 0.03, 0.004) < 0.05);
    assert_true(share_with_all_threads(3, 0.002, 0.004) > 0.95);
}

/* Of 400 steps on 16 free cores, where some in a row wait for the kernel. */
static int steps_with_fewer_threads(int stalled_steps)
{
    struct pacer pacer = {.threads = 16, .most_threads = 16};
    int count = 0;
    for (int step = 0; step < 400; step++) {
        count += pacer.threads < 16;
        if (step >= 10 && step < 10 + stalled_steps)
            take_step(&pacer, 0.3, 11);
        else
            take_step(&pacer, 0.17 / pacer.threads, 16);
    }
    return count;
}

static void a_stall_is_not_taken_for_other_processes(void **unused)
{
    (void)unused;
    assert_int_equal(steps_with_fewer_threads(1), 0);
    assert_in_range(steps_with_fewer_threads(6), 1, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fewer_threads_run_only_where_they_are_faster),
        cmocka_unit_test(a_stall_is_not_taken_for_other_processes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
