#include "tests/unit/common/support/testing.h"
#include "unpacker/detectors/sts/sts.h"
#include "unpacker/pipeline/choice.h"

static const double HDF5_SECONDS_PER_DIGI = 3e-9;

static bool pays(double sts_bytes, int threads, double sink_seconds_per_digi)
{
    const struct unpack_settings settings = {.instances = {{.producer = &sts_producer}},
                                             .instance_count = 1};
    return gpu_pays(&settings, &(struct workload){sts_bytes, threads, sink_seconds_per_digi});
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_run_is_not_worth_the_start),
        cmocka_unit_test(a_long_run_on_few_cores_goes_to_the_gpu),
        cmocka_unit_test(a_gpu_does_not_help_where_all_wait_for_the_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
