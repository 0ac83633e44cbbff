/* hits_test [PATTERN]: the hit finder's kernels against the reference, on digis that no decoder has
 * to make. HIT_TEST_ROUNDS sets the number of random setups. */
#include "tests/unit/common/support/testing.h"
#include "tests/unit/unpacker/support/hit_runs.h"
#include "unpacker/detectors/sts/cuda/lane.h"
#include "unpacker/detectors/sts/sts_tables.h"
#include "unpacker/stages/sts_hits/cuda/hits_cuda.h"

#include <inttypes.h>
#include <stdlib.h>

static const size_t AT_ONCE = SIZE_MAX;

static struct device_usage usage;
static const struct device device = {.usage = &usage, .free_bytes = SIZE_MAX};
static const struct rule_tables tables;

static void upload_digis(struct lane *lane, const struct table *table)
{
    const struct sts_columns digis = sts_columns(table);
    const size_t rows = table->rows;
    uint32_t *words = calloc(2 * rows + 1, sizeof *words);
    assert_non_null(words);
    for (size_t row = 0; row < rows; row++) {
        words[row] = digis.time[row];
        words[rows + row] = (uint32_t)digis.module[row] << PAYLOAD_MODULE_SHIFT |
                            (uint32_t)digis.channel[row] << PAYLOAD_CHANNEL_SHIFT | digis.adc[row];
    }
    struct device_buffer *buffer = &lane->buffers[LANE_SLOTS];
    const size_t size = 2 * rows * sizeof *words;
    assert_int_equal(device_reserve(buffer, size), cudaSuccess);
    assert_int_equal(cudaMemcpy(buffer->data, words, size, cudaMemcpyHostToDevice), cudaSuccess);
    uint32_t *on_device = buffer->data;
    lane->digis = (struct sort_job){.hits = {on_device, on_device + rows}, .count = (uint32_t)rows};
    free(words);
}

static struct hit_result find_on_device(const struct hit_setup *setup, size_t room,
                                        bool only_counts)
{
    struct lane lane = {.device = &device, .tables = &tables};
    upload_digis(&lane, &setup->digis);
    struct hit_finder finder = setup->finder;
    struct error error;
    struct backend *backend = sts_hits_cuda_create_with_room(
        &(struct instance){.state = &finder}, &(struct backend_request){0}, room, &error);
    struct hit_result result = run_hit_backend(backend, setup, &lane, only_counts);
    device_release(&lane.buffers[LANE_SLOTS]);
    return result;
}

/* At once, and in parts that fit `room`. Frees the setup, and returns its number of hits. */
static uint64_t expect_agreement(struct hit_setup *setup, size_t room, uint64_t seed)
{
    struct hit_result expected = find_hits(setup, (struct hit_choice){.simd = SIMD_AUTO});
    for (int run = 0; run < 3; run++) {
        const bool only_counts = run == 2;
        const bool is_at_once = only_counts ? seed % 4 > 0 : run == 0;
        struct hit_result found = find_on_device(setup, is_at_once ? AT_ONCE : room, only_counts);
        const char *clusters = first_difference(&found.clusters, &expected.clusters);
        const char *hits = first_difference(&found.hits, &expected.hits);
        if (!only_counts && (clusters || hits))
            fail_msg("seed %" PRIu64 ", %s: %s of the %s", seed,
                     is_at_once ? "at once" : "in parts", clusters ? clusters : hits,
                     clusters ? "clusters" : "hits");
        assert_memory_equal(&found.counters, &expected.counters, sizeof found.counters);
        assert_true(!only_counts || found.clusters.rows + found.hits.rows == 0);
        hit_result_free(&found);
    }
    const uint64_t hits = expected.hits.rows;
    hit_result_free(&expected);
    hit_setup_free(setup);
    return hits;
}

static void random_digis_give_the_bits_of_the_reference(void **state)
{
    (void)state;
    static const uint32_t starts[] = {0, 0, 17000000, 130000000, TIME_LIMIT - 3000000};
    static const size_t counts[] = {3000, 0, 1, 40, 3000, 8000, 3000};
    const char *text = getenv("HIT_TEST_ROUNDS");
    uint64_t hits = 0;
    for (uint64_t seed = 0, rounds = text ? strtoull(text, NULL, 10) : 150; seed < rounds; seed++) {
        struct random random = {seed};
        struct hit_setup setup;
        draw_setup(&setup, &random);
        setup.finder.parameters.model.rounds_times = seed % 2;
        const size_t count = counts[seed % (sizeof counts / sizeof *counts)];
        draw_digis(&setup, &random, count, PICK(&random, starts));
        hits += expect_agreement(&setup, 20 * count, seed);
    }
    assert_true(hits > 0);
}

/* 1536 front clusters cross 204 of the back each, all at one time, and fill several batches. */
static void a_burst_within_one_ns_loses_no_hit(void **state)
{
    (void)state;
    struct hit_setup setup;
    make_setup(&setup, &usual_sensor, 1, 5, &default_hit_cuts);
    for (int repeat = 0; repeat < 3; repeat++)
        for (uint32_t channel = 0; channel < MODULE_CHANNELS; channel += 2)
            append_digi(&setup, 1000, channel + (channel >= STRIPS));
    assert_int_equal(expect_agreement(&setup, 8 << 20, 1), 1536 * 204);
}

/* Without any room the windows are as short as their margins, and so as this cluster's half. */
static void no_part_cuts_the_longest_cluster(void **state)
{
    (void)state;
    for (uint32_t step = 0; step < 4; step++) {
        struct hit_setup setup;
        make_setup(&setup, &usual_sensor, 1, 5, &default_hit_cuts);
        setup.finder.parameters.model.rounds_times = step % 2;
        for (uint32_t i = 0; i < STRIPS; i++) {
            append_digi(&setup, 120000000 + 21 * i, step < 2 ? i : STRIPS - 1 - i);
            append_digi(&setup, 120000000 + 21 * i, STRIPS + 450);
        }
        expect_agreement(&setup, 0, step);
    }
}

/* Only the last back cluster, in another part, lifts the ceiling above the pair's 23 ns. */
static void the_ceiling_looks_at_all_parts(void **state)
{
    (void)state;
    struct hit_cuts cuts = default_hit_cuts;
    cuts.cluster_ns = 100;
    for (uint32_t has_single = 0; has_single < 2; has_single++) {
        struct hit_setup setup;
        make_setup(&setup, &usual_sensor, 1, 5, &cuts);
        for (uint32_t i = 0; i < 4; i++)
            append_digi(&setup, i < 2 ? 1000 : 1023, i < 2 ? 500 + i : STRIPS + 450 + i);
        if (has_single)
            append_digi(&setup, 9000000, STRIPS);
        assert_int_equal(expect_agreement(&setup, 0, 0), has_single);
    }
}

/* Their sides and times need more than 32 bits, and their strips a third pass of the sort. */
static void many_modules_keep_their_order(void **state)
{
    (void)state;
    struct sensor_parameters sensors[200];
    for (size_t i = 0; i < sizeof sensors / sizeof *sensors; i++)
        sensors[i] = usual_sensor;
    struct hit_setup setup;
    make_setup(&setup, sensors, sizeof sensors / sizeof *sensors, 5, &default_hit_cuts);
    draw_digis(&setup, &(struct random){7}, 200000, 0);
    append_digi(&setup, TIME_LIMIT - 1, 0);
    assert_true(expect_agreement(&setup, 4 << 20, 1) > 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_digis_give_the_bits_of_the_reference),
        cmocka_unit_test(a_burst_within_one_ns_loses_no_hit),
        cmocka_unit_test(no_part_cuts_the_longest_cluster),
        cmocka_unit_test(the_ceiling_looks_at_all_parts),
        cmocka_unit_test(many_modules_keep_their_order),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
