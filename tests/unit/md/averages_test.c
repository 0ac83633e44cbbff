/* Series whose mean and error are known. */
#include "jobs/workloads/md/averages.h"

#include "tests/unit/common/support/testing.h"

#include <stdlib.h>

enum {
    COUNT = 20001,
    SERIES = 40
};

static double values[COUNT];

/* Has variance 1/12, and each value keeps `memory` of the one before. */
static void make_series(double memory, size_t count, unsigned short seed)
{
    unsigned short generator[3] = {seed, seed, seed};
    double value = 0;
    for (size_t i = 0; i < count; i++)
        values[i] = value = memory * value + sqrt(1 - memory * memory) * (erand48(generator) - 0.5);
}

static void the_error_respects_correlation(void **state)
{
    (void)state;
    static const double memories[] = {0, 0.5, 0.95};
    for (size_t i = 0; i < sizeof memories / sizeof *memories; i++) {
        double memory = memories[i], sum = 0;
        for (int seed = 1; seed <= SERIES; seed++) {
            make_series(memory, COUNT, (unsigned short)seed);
            struct estimate estimate = estimate_mean(values, COUNT);
            assert_true(estimate.is_converged);
            sum += estimate.error;
        }
        double exact = sqrt((1 + memory) / (1 - memory) / 12 / COUNT);
        assert_true(fabs(sum / SERIES / exact - 1) < 0.08);
    }
}

static void a_drift_or_a_short_series_is_not_converged(void **state)
{
    (void)state;
    for (size_t i = 0; i < 1000; i++)
        values[i] = (double)i;
    struct estimate drift = estimate_mean(values, 1000);
    assert_true(drift.mean == 499.5 && drift.error > 90 && !drift.is_converged);

    struct estimate three = estimate_mean((double[]){1, 2, 6}, 3);
    assert_true(three.mean == 3 && isnan(three.error) && !three.is_converged);
}

static void a_late_change_is_left_out(void **state)
{
    (void)state;
    make_series(0.5, 1000, 1);
    assert_int_equal(transient_length(values, 1000), 0);
    for (size_t i = 0; i < 650; i++)
        values[i] += 5;
    assert_int_equal(transient_length(values, 1000), 650);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_error_respects_correlation),
        cmocka_unit_test(a_drift_or_a_short_series_is_not_converged),
        cmocka_unit_test(a_late_change_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
