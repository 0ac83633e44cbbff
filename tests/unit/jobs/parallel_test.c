#include "tests/unit/jobs/scratch.h"

#include "jobs/cbmbatch/parallel.h"

enum {
    MOST_STEPS = 5000,
    FAILING_STEP = 4321
};

static int count_visit(void *visits, size_t index, struct error *failure)
{
    ((int *)visits)[index]++;
    return index == FAILING_STEP ? error_set(failure, ERROR_READ, "step %zu", index) : 0;
}

static void each_step_is_taken_once(void **state)
{
    (void)state;
    static const size_t counts[] = {0, 1, 63, 64, 65, 129, FAILING_STEP};
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) {
        int visits[MOST_STEPS] = {0};
        assert_int_equal(parallel_for_each(counts[k], count_visit, visits, &error), 0);
        for (size_t i = 0; i < MOST_STEPS; i++)
            assert_int_equal(visits[i], i < counts[k]);
    }
}

static void a_failure_reaches_the_caller(void **state)
{
    (void)state;
    int visits[MOST_STEPS] = {0};
    assert_error(parallel_for_each(MOST_STEPS, count_visit, visits, &error), ERROR_READ,
                 "step 4321");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_step_is_taken_once),
        cmocka_unit_test(a_failure_reaches_the_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
