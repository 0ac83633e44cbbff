/* A checkpoint whose digests fit is still refused if no run could have written it. */
#include "jobs/workloads/md/files/checkpoint.h"
#include "tests/unit/common/support/testing.h"

static void assert_loads(double anchor, double position, size_t rows, bool is_sound)
{
    const struct fixed_settings fixed = {.particles = 2, .skin = 0.3};
    struct record record = {0};
    struct error error;
    const char *path = "checkpoint";
    assert_int_equal(state_create(&record.state, 2, (struct triple){{8, 8, 8}}, &error), 0);
    record.state.anchors[1].of[2] = anchor;
    record.state.positions[1].of[2] = position;
    for (size_t i = 0; i < rows; i++)
        assert_int_equal(thermo_add(&record.thermo, (struct thermo_row){0}, &error), 0);
    assert_int_equal(checkpoint_save(path, &fixed, &record, false, &error), 0);
    int found = checkpoint_load(path, &fixed, &record, &error);
    thermo_free(&record.thermo);
    state_free(&record.state);
    assert_int_equal(found, is_sound ? 1 : -1);
    assert_true(is_sound || error.kind == ERROR_DAMAGED);
}

static void particles_lie_in_the_box(void **state)
{
    (void)state;
    assert_loads(7.9, 8.05, 1, true);
    assert_loads(0, -0.15, 1, true);
    assert_loads(8.1, 8.1, 1, false);
    assert_loads(-1e200, -1e200, 1, false);
    assert_loads(NAN, 4, 1, false);
    assert_loads(4, NAN, 1, false);
    assert_loads(4, 6, 1, false);
}

static void the_log_has_a_row(void **state)
{
    (void)state;
    assert_loads(4, 4, 0, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(particles_lie_in_the_box),
        scratch_test(the_log_has_a_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
