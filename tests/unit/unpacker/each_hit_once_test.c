/* By default, consecutive timeslices give every hit of their core microslices once, whatever the
 * overlap, the builder, the rules and the backend. The expected hits come from the generator. */
#include "tests/unit/common/support/testing.h"
#include "tests/unit/unpacker/support/collection.h"
#include "tests/unit/unpacker/support/saved_archive.h"
#include "unpacker/core/random.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SEEDS = 36,
    LINKS = 5,
    TIMESLICES = 4,
    MOST_CORE = 4,
    MOST_OVERLAP = 2,
    MICROSLICES = TIMESLICES * MOST_CORE + 2 * MOST_OVERLAP,
    EPOCHS = 3,     /* of a microslice */
    MOST_HITS = 40, /* in an epoch */
    MICROSLICE_NS = EPOCHS * EPOCH_NS,
};

static const uint64_t START = UINT64_C(1655500000000000000);

/* Each hit is one number, which sorts by its time since START. */
struct hits {
    uint64_t list[LINKS * MICROSLICES * EPOCHS * MOST_HITS];
    size_t count;
};

struct run {
    uint32_t core, before, after; /* microslices of a timeslice */
    uint32_t words[LINKS][MICROSLICES][1 + EPOCHS * (1 + MOST_HITS)];
    struct microslice_draft microslices[LINKS][MICROSLICES];
    struct hits sensors, pulser; /* of the core */
};

static void add_hit(struct hits *hits, uint64_t time, uint64_t module, uint64_t channel,
                    uint64_t adc)
{
    assert_true(hits->count < sizeof hits->list / sizeof *hits->list);
    hits->list[hits->count++] = time << 32 | module << 16 | channel << 5 | adc;
}

/* All rule sets agree on even channels, and on clocks that are whole ns. */
static void fill_microslice(struct run *run, const struct cabling *cabling, size_t link,
                            uint32_t number, struct random *random)
{
    bool is_core = number >= run->before && number < run->before + TIMESLICES * run->core;
    uint32_t *words = run->words[link][number], count = 0;
    words[count++] = word_make(WORD_EPOCH, 0);
    for (uint64_t epoch = number * EPOCHS; epoch < (number + 1) * EPOCHS; epoch++) {
        words[count++] = word_make(WORD_TS_MSB, (uint32_t)(START / EPOCH_NS + epoch));
        for (uint32_t left = random_below(random, MOST_HITS + 1); left > 0; left--) {
            uint32_t elink = random_below(random, cabling->links[link].elink_count);
            uint32_t channel = 2 * random_below(random, 64), adc = 1 + random_below(random, 31);
            uint32_t step = random_below(random, EPOCH_CLOCKS / 8);
            const struct cabling_elink *wire = &cabling->links[link].elinks[elink];
            uint32_t on_feb = 128U * wire->position + channel;
            words[count++] = word_make_hit(elink, channel, adc, 8 * step);
            if (is_core && wire->module != UNCONNECTED)
                add_hit(wire->pulser ? &run->pulser : &run->sensors, epoch * EPOCH_NS + 25 * step,
                        (uint64_t)wire->module, wire->p_side ? 2047 - on_feb : on_feb, adc);
        }
    }
    run->microslices[link][number] = (struct microslice_draft){
        .start = START + number * MICROSLICE_NS, .content = words, .size = 4 * count};
}

/* The old builder gives the number of core microslices. The new one gives their time, and may put
 * overlap before them too. */
static void save_run(struct run *run, const struct cabling *cabling, uint64_t seed)
{
    struct random random = {seed};
    bool is_new = seed % 2;
    run->core = 1 + random_below(&random, MOST_CORE);
    run->before = is_new ? random_below(&random, MOST_OVERLAP + 1) : 0;
    run->after = random_below(&random, MOST_OVERLAP + 1);
    for (size_t link = 0; link < LINKS; link++)
        for (uint32_t number = 0; number < MICROSLICES; number++)
            fill_microslice(run, cabling, link, number, &random);
    struct component_draft components[TIMESLICES][LINKS];
    struct timeslice_draft timeslices[TIMESLICES];
    for (size_t i = 0; i < TIMESLICES; i++) {
        for (size_t link = 0; link < LINKS; link++)
            components[i][link] =
                (struct component_draft){.equipment = cabling->links[link].equipment,
                                         .system = SYSTEM_STS,
                                         .format = STS_FORMAT,
                                         .microslices = &run->microslices[link][i * run->core],
                                         .microslice_count = run->before + run->core + run->after};
        timeslices[i] = (struct timeslice_draft){
            .index = i,
            .components = components[i],
            .component_count = LINKS,
            .core_microslices = is_new ? 0 : run->core,
            .start_time = START + (run->before + i * run->core) * MICROSLICE_NS,
            .duration = (uint64_t)run->core * MICROSLICE_NS};
    }
    struct archive_layout layout = is_new ? ARCHIVE_LAYOUT_2026 : ARCHIVE_LAYOUT_2022;
    struct error error;
    assert_int_equal(archive_save("a.tsa", layout, timeslices, 1, &error), 0);
    assert_int_equal(archive_save("b.tsa", layout, timeslices + 1, TIMESLICES - 1, &error), 0);
}

static int compare_numbers(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void assert_holds(const struct collection *found, const struct rows *rows,
                         struct hits *expected, uint64_t seed)
{
    const struct collected_timeslice *timeslices = found->timeslices.storage.data;
    const struct collected_digi *digis = rows->storage.data;
    struct hits *hits = calloc(1, sizeof *hits);
    assert_non_null(hits);
    for (const struct collected_digi *digi = digis; digi < digis + rows->count; digi++)
        add_hit(hits, timeslices[digi->timeslice].start - START + digi->time, digi->module,
                digi->channel, digi->adc);
    qsort(hits->list, hits->count, sizeof *hits->list, compare_numbers);
    qsort(expected->list, expected->count, sizeof *expected->list, compare_numbers);
    if (expected->count == 0 || memcmp(hits, expected, sizeof *hits) != 0)
        fail_msg("seed %" PRIu64 ": %zu digis for %zu hits", seed, hits->count, expected->count);
    free(hits);
}

static size_t count_times(const struct hits *sorted)
{
    size_t count = 0;
    for (size_t i = 0; i < sorted->count; i++)
        count += i == 0 || sorted->list[i] >> 32 != sorted->list[i - 1] >> 32;
    return count;
}

static void check_backend(struct sts_run settings)
{
    struct cabling cabling;
    struct calibration calibration;
    struct error error;
    assert_int_equal(cabling_load(&cabling, "mcbm2022", &error), 0);
    assert_int_equal(calibration_create(&calibration, &cabling, &error), 0);
    settings.cabling = &cabling;
    settings.calibration = &calibration;
    settings.source.inputs = (const char *[]){"a.tsa", "b.tsa"};
    settings.source.input_count = 2;
    /* Every time that has a digi is one event. */
    assert_int_equal(trigger_parse(&settings.events.trigger, "0,1,0,0,0", &error), 0);
    bool is_available = true;
    for (uint64_t seed = 0; is_available && seed < SEEDS; seed++) {
        struct run *run = calloc(1, sizeof *run);
        struct collection found = {0};
        assert_non_null(run);
        save_run(run, &cabling, seed);
        settings.rules = (enum rules)(seed % 3);
        collect_run(&found, &settings);
        is_available = found.status == 0 || found.error.kind != ERROR_UNAVAILABLE;
        if (is_available) {
            assert_int_equal(found.status, 0);
            assert_holds(&found, &found.digis, &run->sensors, seed);
            assert_holds(&found, &found.pulser, &run->pulser, seed);
            assert_int_equal(found.events.count, count_times(&run->sensors));
        }
        collection_free(&found);
        free(run);
    }
    calibration_free(&calibration);
    cabling_free(&cabling);
    if (!is_available)
        skip();
}

static void reference_gives_each_hit_once(void **state)
{
    (void)state;
    check_backend((struct sts_run){.execution.backend = BACKEND_REFERENCE});
}

static void scalar_code_gives_each_hit_once(void **state)
{
    (void)state;
    check_backend((struct sts_run){.execution.backend = BACKEND_CPU, .execution.simd = SIMD_NONE});
}

static void avx2_gives_each_hit_once(void **state)
{
    (void)state;
    check_backend((struct sts_run){.execution.backend = BACKEND_CPU, .execution.simd = SIMD_AVX2});
}

static void avx512_gives_each_hit_once(void **state)
{
    (void)state;
    check_backend(
        (struct sts_run){.execution.backend = BACKEND_CPU, .execution.simd = SIMD_AVX512});
}

static void cuda_gives_each_hit_once(void **state)
{
    (void)state;
    check_backend((struct sts_run){.execution.backend = BACKEND_CUDA});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(reference_gives_each_hit_once), scratch_test(scalar_code_gives_each_hit_once),
        scratch_test(avx2_gives_each_hit_once),      scratch_test(avx512_gives_each_hit_once),
        scratch_test(cuda_gives_each_hit_once),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
