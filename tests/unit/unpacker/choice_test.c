#include "tests/unit/common/support/testing.h"
#include "unpacker/detectors/sts/sts.h"
#include "unpacker/pipeline/choice.h"
#include "unpacker/stages/sts_hits/sts_hits.h"

static const double HDF5_SECONDS_PER_DIGI = 3e-9, COMPRESSING_SECONDS_PER_DIGI = 25e-9;

static bool pays(double sts_bytes, int threads, double sink_seconds_per_digi)
{
    const struct unpack_settings settings = {.instances = {{.producer = &sts_producer}},
                                             .instance_count = 1};
    return gpu_pays(&settings,
                    &(struct workload){sts_bytes, threads, sink_seconds_per_digi, ALL_TABLES});
}

enum {
    NOTHING = 0,
    DIGIS = 1 << 0,
    CLUSTERS = 1 << 1,
    HITS = 1 << 2,
};

static bool pays_with_hits(double timeslices, int threads, double sink_seconds_per_digi,
                           table_set stored)
{
    const struct unpack_settings settings = {
        .instances = {{.producer = &sts_producer},
                      {.producer = &sts_hits_producer, .first_table = 1}},
        .instance_count = 2};
    return gpu_pays(&settings,
                    &(struct workload){timeslices * 135e6, threads, sink_seconds_per_digi, stored});
}

static void a_short_run_is_not_worth_the_start(void **state)
{
    (void)state;
    assert_false(pays(0, 1, 0));
    assert_false(pays(10e6, 1, 0));
    assert_false(pays(500e6, 4, 0));
}

static void a_long_run_on_few_cores_goes_to_the_gpu(void **state)
{
    (void)state;
    assert_true(pays(4.8e9, 4, 0));
    assert_true(pays(4.8e9, 1, HDF5_SECONDS_PER_DIGI));
    assert_false(pays(4.8e9, 16, 0));
}

static void a_gpu_does_not_help_where_all_wait_for_the_output(void **state)
{
    (void)state;
    assert_false(pays(4.8e9, 4, HDF5_SECONDS_PER_DIGI));
    assert_false(pays(1e12, 16, HDF5_SECONDS_PER_DIGI));
}

static void hits_pay_after_a_few_timeslices(void **state)
{
    (void)state;
    assert_false(pays_with_hits(1, 4, 0, NOTHING));
    assert_true(pays_with_hits(2, 4, 0, NOTHING));
    assert_false(pays_with_hits(1, 16, 0, NOTHING));
    assert_true(pays_with_hits(8, 16, 0, NOTHING));
}

static void only_the_stored_tables_count_as_output(void **state)
{
    (void)state;
    assert_true(pays_with_hits(30, 4, HDF5_SECONDS_PER_DIGI, HITS));
    assert_false(pays_with_hits(30, 16, HDF5_SECONDS_PER_DIGI, HITS));
    assert_true(pays_with_hits(30, 8, HDF5_SECONDS_PER_DIGI, CLUSTERS));
    assert_false(pays_with_hits(30, 8, HDF5_SECONDS_PER_DIGI, DIGIS | CLUSTERS | HITS));
}

static void a_gpu_leaves_the_cores_to_compression(void **state)
{
    (void)state;
    assert_true(pays_with_hits(30, 4, COMPRESSING_SECONDS_PER_DIGI, HITS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_run_is_not_worth_the_start),
        cmocka_unit_test(a_long_run_on_few_cores_goes_to_the_gpu),
        cmocka_unit_test(a_gpu_does_not_help_where_all_wait_for_the_output),
        cmocka_unit_test(hits_pay_after_a_few_timeslices),
        cmocka_unit_test(only_the_stored_tables_count_as_output),
        cmocka_unit_test(a_gpu_leaves_the_cores_to_compression),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
