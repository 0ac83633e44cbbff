/* The pipeline with detectors and a stage that it has never heard of: one detector with whole
 * times, one with real times and a tuned decoder, and a stage that works in rounds on both. */
#include "tests/unit/common/support/testing.h"
#include "tests/unit/unpacker/support/saved_archive.h"
#include "unpacker/core/backend.h"
#include "unpacker/core/detector.h"
#include "unpacker/core/random.h"
#include "unpacker/pipeline/unpack.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    LINKS = 3,
    MICROSLICES = 5,
    TIMESLICES = 3,
    PIECES = 5,
    FORMAT = 7,
    COUNT_DAMAGED = DECODER_COUNTERS,
    WHOLE = 0,
    REAL,
    SUMS,
};

/* A word is the time. A microslice that starts with this one is damaged. */
static const uint64_t DAMAGED = 0x0123456789abcdef;

struct whole_digi {
    uint64_t time;
    uint32_t place;
    uint16_t link;
};

struct real_digi {
    double time, negated;
    uint32_t place;
    uint16_t link;
};

static uint64_t word_of(const struct decoding *decoding, size_t place)
{
    uint64_t word = 0;
    memcpy(&word, decoding->content + 8 * place, sizeof word);
    return word;
}

static uint32_t place_of(const struct decoding *decoding, size_t word)
{
    return (uint32_t)((decoding->start - decoding->timeslice_start) << 24 | word);
}

static enum decode_result decode_whole(const void *state, struct decoding *decoding)
{
    (void)state;
    struct whole_digi *digis = decoding->digis;
    for (size_t i = 0; i < decoding->size / 8; i++)
        digis[decoding->digi_count++] = (struct whole_digi){
            word_of(decoding, i), place_of(decoding, i), (uint16_t)decoding->link};
    if (decoding->digi_count == 0 || digis->time != DAMAGED)
        return DECODE_DONE;
    decoding->counts[COUNT_DAMAGED]++;
    return DECODE_DROPPED;
}

static enum decode_result decode_real(const void *state, struct decoding *decoding)
{
    (void)state;
    struct real_digi *digis = decoding->digis;
    for (size_t i = 0; i < decoding->size / 8; i++) {
        double time = (double)(int64_t)word_of(decoding, i) / 112 - 40;
        digis[decoding->digi_count++] =
            (struct real_digi){time, -time, place_of(decoding, i), (uint16_t)decoding->link};
    }
    return DECODE_DONE;
}

/* It leaves a mess behind for every second microslice. */
static enum decode_result decode_real_tuned(const void *state, struct decoding *decoding)
{
    decode_real(state, decoding);
    if (decoding->start % 2)
        return DECODE_DONE;
    decoding->counts[COUNT_DAMAGED] += 1000;
    memset(decoding->digis, 0xff, decoding->digi_count * sizeof(struct real_digi));
    return DECODE_DECLINED;
}

static const struct counter_spec counters[] = {
    DECODER_COUNTER_SPECS("toy"), [COUNT_DAMAGED] = {"damaged", "", true, true}, {0}};

// clang-format off
static const struct table_spec specs[] = {
    [WHOLE] = {.name = "whole", .columns = {{.name = "time", .type = TYPE_U64},
        {.name = "link", .type = TYPE_U16}, {.name = "place", .type = TYPE_U32}}},
    [REAL] = {.name = "real", .columns = {{.name = "time", .type = TYPE_F64},
        {.name = "link", .type = TYPE_U16}, {.name = "place", .type = TYPE_U32},
        {.name = "negated", .type = TYPE_F64}}},
    [SUMS] = {.name = "sums", .columns = {{.name = "sum", .type = TYPE_U64}}},
};

static const struct detector toys[] = {
    [WHOLE] = {.label = "whole", .system = 0x71, .formats = {FORMAT}, .format_count = 1,
        .decode = decode_whole, .digi_size = sizeof(struct whole_digi), .least_digi_bytes = 8,
        .digi_offsets = {0, offsetof(struct whole_digi, link), offsetof(struct whole_digi, place)}},
    [REAL] = {.label = "real", .system = 0x72, .formats = {FORMAT}, .format_count = 1,
        .decode = decode_real, .tuned = {[SIMD_NONE] = decode_real_tuned},
        .digi_size = sizeof(struct real_digi), .least_digi_bytes = 8,
        .digi_offsets = {0, offsetof(struct real_digi, link), offsetof(struct real_digi, place),
            offsetof(struct real_digi, negated)}},
};
// clang-format on

/* Depends on each row's place in its timeslice. */
static uint64_t weigh(const struct table *table, size_t first, size_t end)
{
    uint64_t sum = 0;
    for (size_t row = first; row < end; row++)
        sum += (row + 1) * ((const uint32_t *)table->columns[2])[row];
    return sum;
}

/* The stage weighs one table in each round. */
static int plan_sums(struct backend *backend, struct timeslice_work *work, struct worker *worker)
{
    (void)backend, (void)worker;
    if (work->round == 0)
        atomic_store((atomic_uint_fast64_t *)work->state, 0);
    work->piece_count = work->round <= REAL ? PIECES : 0;
    work->batch_count = 1;
    return 0;
}

static int compute_sums(struct backend *backend, struct timeslice_work *work, size_t piece,
                        struct worker *worker)
{
    (void)backend;
    const struct table *table = &work->whole[work->round - 1];
    atomic_fetch_add(
        (atomic_uint_fast64_t *)work->state,
        weigh(table, table->rows * piece / PIECES, table->rows * (piece + 1) / PIECES));
    worker->links->of[0]++;
    return 0;
}

static int fill_sums(struct backend *backend, struct timeslice_work *work, size_t number,
                     struct batch *batch, struct worker *worker)
{
    (void)backend, (void)number;
    struct table *table = &batch->tables[SUMS];
    if (table_reserve(table, 1, worker->error) < 0)
        return -1;
    ((uint64_t *)table->columns[0])[table->rows++] = *(atomic_uint_fast64_t *)work->state;
    return 0;
}

static struct backend *create_sums(const struct instance *instance,
                                   const struct backend_request *request, struct error *error)
{
    (void)instance, (void)request;
    struct backend *backend = backend_allocate(sizeof *backend, error);
    if (backend)
        *backend = (struct backend){.state_size = sizeof(atomic_uint_fast64_t),
                                    .makes = table_bit(SUMS),
                                    .reads = table_bit(WHOLE) | table_bit(REAL),
                                    .plan = plan_sums,
                                    .compute = compute_sums,
                                    .fill = fill_sums};
    return backend;
}

static const struct producer producers[] = {
    [WHOLE] = {.tables = {&specs[WHOLE]}, .counters = counters, .detector = &toys[WHOLE]},
    [REAL] = {.tables = {&specs[REAL]}, .counters = counters, .detector = &toys[REAL]},
    [SUMS] = {.tables = {&specs[SUMS]}, .backends = {[BACKEND_REFERENCE] = create_sums}},
};

/* Nearly sorted, in bursts, all alike, or all over the range of the type. */
static uint64_t draw_time(struct random *random, uint64_t seed, size_t microslice, size_t word)
{
    if (random_below(random, 500) == 0)
        return random_bits(random) >> random_below(random, 40);
    switch (seed % 5) {
    case 0:
        return microslice * 2000000 + word * 30 + random_below(random, 3000);
    case 1:
        return random_below(random, 40) * 1000000 + random_below(random, 30);
    case 2:
        return (UINT64_C(1) << 32) - 50 + random_below(random, 100);
    case 3:
        return (uint64_t)random_below(random, 9000) - 2000;
    default:
        return random_bits(random) >> random_below(random, 64);
    }
}

/* The components of the two detectors alternate, and the last of each has an unknown link. */
static void save_toys(uint64_t seed)
{
    struct random random = {seed};
    uint32_t most = seed % 7 == 0 ? 30000 : seed % 2 ? 20 : 900;
    struct microslice_draft microslices[2 * (LINKS + 1)][MICROSLICES];
    struct component_draft components[2 * (LINKS + 1)];
    struct timeslice_draft timeslices[TIMESLICES];
    for (size_t i = 0; i < 2 * (LINKS + 1); i++) {
        components[i] = (struct component_draft){.equipment = (uint16_t)(0x100 + i / 2),
                                                 .system = toys[i % 2].system,
                                                 .format = FORMAT,
                                                 .microslices = microslices[i],
                                                 .microslice_count = MICROSLICES};
        for (size_t number = 0; number < MICROSLICES; number++) {
            uint32_t count = random_below(&random, most + 1);
            uint64_t *words = calloc(count + 1, sizeof *words);
            assert_non_null(words);
            for (size_t word = 0; word < count; word++)
                words[word] = draw_time(&random, seed, number, word);
            words[0] = i == 2 && number == 1 ? DAMAGED : words[0];
            microslices[i][number] = (struct microslice_draft){
                .start = 1000 + number, .content = words, .size = 8 * count};
        }
    }
    /* The second one is empty. */
    for (size_t i = 0; i < TIMESLICES; i++)
        timeslices[i] =
            (struct timeslice_draft){.index = i,
                                     .components = components,
                                     .component_count = i == 1 ? 0 : 2 * (LINKS + 1) - i,
                                     .core_microslices = MICROSLICES};
    struct error error;
    assert_int_equal(archive_save("a.tsa", ARCHIVE_LAYOUT_2022, timeslices, TIMESLICES, &error), 0);
    for (size_t i = 0; i < 2 * (LINKS + 1); i++)
        for (size_t number = 0; number < MICROSLICES; number++)
            free((void *)microslices[i][number].content);
}

struct result {
    struct sink sink;
    struct table tables[SUMS + 1];
    size_t ends[TIMESLICES][SUMS + 1], timeslices;
    struct unpack_report report;
};

static int keep_batch(struct sink *sink, const struct batch *batch, struct error *error)
{
    struct result *result = (struct result *)sink;
    for (size_t i = 0; i <= SUMS; i++) {
        struct table *table = &result->tables[i];
        table->spec = &specs[i];
        if (table_grow(table, table->rows + batch->tables[i].rows, error) < 0)
            return -1;
        table_append(table, &batch->tables[i], 0, batch->tables[i].rows);
        result->ends[result->timeslices][i] = table->rows;
    }
    result->timeslices += batch->ends_timeslice;
    return 0;
}

static void run_toys(struct result *result, struct execution execution)
{
    static const uint16_t equipment[LINKS] = {0x100, 0x101, 0x102};
    struct unpack_settings settings = {
        .source = {.inputs = (const char *[]){"a.tsa"}, .input_count = 1}, .execution = execution};
    for (size_t i = 0; i <= SUMS; i++)
        settings.instances[settings.instance_count++] =
            (struct instance){.producer = &producers[i],
                              .first_table = content_add(&settings.content, &specs[i]),
                              .equipment = equipment,
                              .link_count = i == SUMS ? 0 : LINKS};
    struct error error;
    *result = (struct result){.sink.write = keep_batch};
    if (unpack_run(&settings, &result->sink, &result->report, &error) < 0)
        fail_msg("%s", error.message);
    content_free(&settings.content);
}

static void result_free(struct result *result)
{
    for (size_t i = 0; i <= SUMS; i++)
        table_free(&result->tables[i]);
    unpack_report_free(&result->report);
}

static void assert_in_order(const struct table *table)
{
    const uint64_t *whole = table->columns[0];
    const double *real = table->columns[0];
    const uint16_t *links = table->columns[1];
    const uint32_t *places = table->columns[2];
    bool is_real = table->spec == &specs[REAL];
    for (size_t row = 1; row < table->rows; row++) {
        assert_true(is_real ? real[row - 1] <= real[row] : whole[row - 1] <= whole[row]);
        if (whole[row - 1] == whole[row])
            assert_true(links[row - 1] < links[row] ||
                        (links[row - 1] == links[row] && places[row - 1] < places[row]));
    }
}

static void check_against_the_rules(const struct result *result)
{
    assert_int_equal(result->timeslices, TIMESLICES);
    for (size_t timeslice = 0; timeslice < TIMESLICES; timeslice++) {
        uint64_t sum = 0;
        for (size_t i = WHOLE; i <= REAL; i++) {
            size_t first = timeslice > 0 ? result->ends[timeslice - 1][i] : 0;
            struct table rows =
                table_view(&result->tables[i], first, result->ends[timeslice][i] - first);
            assert_in_order(&rows);
            sum += weigh(&rows, 0, rows.rows);
        }
        assert_int_equal(((const uint64_t *)result->tables[SUMS].columns[0])[timeslice], sum);
    }
    for (size_t i = WHOLE; i <= REAL; i++) {
        const uint64_t *total = result->report.tallies.of[i].total.of;
        assert_int_equal(total[COUNT_MICROSLICES], 2 * LINKS * MICROSLICES);
        assert_int_equal(total[COUNT_SKIPPED_COMPONENTS], 1);
        assert_int_equal(total[COUNT_DIGIS], result->tables[i].rows);
        assert_int_equal(8 * total[COUNT_DIGIS], total[COUNT_BYTES] - total[COUNT_DAMAGED_BYTES]);
        assert_int_equal(total[COUNT_DAMAGED], total[COUNT_DAMAGED_BYTES] > 0 ? 2 : 0);
    }
    assert_int_equal(result->report.tallies.of[SUMS].total.of[0], TIMESLICES * 2 * PIECES);
}

static void the_cpu_backend_gives_what_the_reference_gives(void **state)
{
    (void)state;
    uint64_t damaged = 0, most_rows = 0;
    for (uint64_t seed = 0; seed < 35; seed++) {
        struct result expected, found;
        save_toys(seed);
        run_toys(&expected, (struct execution){.backend = BACKEND_REFERENCE});
        check_against_the_rules(&expected);
        run_toys(&found, (struct execution){.backend = BACKEND_CPU, .threads = 1 + (int)seed % 6});
        check_against_the_rules(&found);
        assert_memory_equal(found.ends, expected.ends, sizeof found.ends);
        for (size_t i = 0; i <= SUMS; i++)
            for (size_t column = 0; column < table_column_count(&specs[i]); column++)
                assert_memory_equal(
                    found.tables[i].columns[column], expected.tables[i].columns[column],
                    found.tables[i].rows * type_size(specs[i].columns[column].type));
        damaged += found.report.detectors.of[COUNT_DAMAGED_BYTES];
        most_rows = found.ends[0][REAL] > most_rows ? found.ends[0][REAL] : most_rows;
        result_free(&found);
        result_free(&expected);
    }
    assert_true(damaged > 0 && most_rows > BATCH_ROWS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_cpu_backend_gives_what_the_reference_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
