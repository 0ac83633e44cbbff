/* What is written to a digi file comes back from it. */
#include "tests/unit/common/support/testing.h"
#include "tests/unit/unpacker/support/collection.h"
#include "tests/unit/unpacker/support/random_archive.h"
#include "unpacker/formats/hdf5/hdf5_layout.h"
#include "unpacker/formats/reader.h"
#include "unpacker/formats/writer.h"

#include <stdio.h>

static void write_digi_file(const struct writer_options *options)
{
    struct error error;
    struct unpack_report report = {0};
    uint64_t size = 0;
    struct digi_writer *writer = digi_writer_open(options, &error);
    if (!writer || unpack_run(options->settings, &writer->sink, &report, &error) < 0 ||
        digi_writer_commit(writer, &report, &size, &error) < 0)
        fail_msg("%s", error.message);
    digi_writer_close(writer);
    unpack_report_free(&report);
}

/* Many passes over an archive make more timeslices than a chunk of them holds. */
static void check_round_trips(bool compress)
{
    const char *inputs[250];
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
        inputs[i] = "a.tsa";
    size_t most_modules = 0, most_timeslices = 0;
    for (uint64_t seed = 0; seed < 24; seed++) {
        struct cabling cabling;
        make_random_cabling(&cabling, seed);
        save_random_archive("a.tsa", seed, &cabling, seed == 1 ? 300000 : seed % 4 ? 5000 : 50);
        struct unpack_settings settings = {.inputs = inputs,
                                           .input_count = seed % 4 ? 1 : 250,
                                           .cabling = &cabling,
                                           .threads = 1 + (int)seed % 5};
        choose_random_trigger(&settings, seed);
        struct collection expected = {0}, found = {0};
        collect_run(&expected, &settings);
        if (expected.status == 0) {
            write_digi_file(&(struct writer_options){
                .path = "a.h5", .compress = compress, .settings = &settings});
            collect_file(&found, "a.h5");
            assert_same_rows(&found, &expected, "a.h5");
            if (cabling.module_count > most_modules)
                most_modules = cabling.module_count;
            if (found.timeslices.count > most_timeslices)
                most_timeslices = found.timeslices.count;
        }
        collection_free(&found);
        collection_free(&expected);
        cabling_free(&cabling);
    }
    assert_true(most_modules > 256);
    assert_true(most_timeslices > TABLE_BLOCK_ROWS);
}

static void hdf5_gives_back_its_digis(void **state)
{
    (void)state;
    check_round_trips(false);
}

static void compressed_hdf5_gives_back_its_digis(void **state)
{
    (void)state;
    check_round_trips(true);
}

/* Digi number n of a stream is known by n alone. */
static void fill_stream(struct digis *digis, size_t count, uint32_t *number)
{
    struct error error;
    assert_int_equal(digis_reserve(digis, count, &error), 0);
    for (; digis->count < count; digis->count++, ++*number) {
        digis->time[digis->count] = *number;
        digis->channel[digis->count] = *number % 2048;
        digis->adc[digis->count] = *number % 32;
        digis->module[digis->count] = (uint16_t)(*number % 13);
    }
}

static void check_stream(const struct digis *digis, uint32_t *number)
{
    for (size_t i = 0; i < digis->count; i++, ++*number)
        if (digis->time[i] != *number || digis->channel[i] != *number % 2048 ||
            digis->adc[i] != *number % 32 || digis->module[i] != *number % 13)
            fail_msg("digi %u differs", (unsigned)*number);
}

static const struct {
    size_t digis, pulser;
    bool ends_timeslice;
} two_streams[] = {{5, 0, false},
                   {0, 7, true},
                   {0, 0, true},
                   {3000, BATCH_DIGIS + 9, true},
                   {BATCH_DIGIS, 1, false},
                   {BATCH_DIGIS, 2000, true},
                   {0, 1, true}};
enum {
    TWO_STREAMS_BATCHES = sizeof two_streams / sizeof *two_streams,
    FIRST_PULSER_NUMBER = 1000003
};

static void write_two_streams(const struct writer_options *options)
{
    struct error error;
    struct batch batch = {0};
    struct counters links[5] = {0};
    uint32_t digis = 0, pulser = FIRST_PULSER_NUMBER;
    uint64_t size = 0;
    struct digi_writer *writer = digi_writer_open(options, &error);
    assert_non_null(writer);
    for (size_t i = 0; i < TWO_STREAMS_BATCHES; i++) {
        fill_stream(&batch.digis, two_streams[i].digis, &digis);
        fill_stream(&batch.pulser, two_streams[i].pulser, &pulser);
        batch.ends_timeslice = two_streams[i].ends_timeslice;
        struct sink *sink = &writer->sink;
        if (sink_place(sink, &batch, &error) < 0 || sink_encode(sink, &batch, &error) < 0 ||
            sink_write(sink, &batch, &error) < 0)
            fail_msg("%s", error.message);
    }
    if (digi_writer_commit(writer, &(struct unpack_report){.links = links}, &size, &error) < 0)
        fail_msg("%s", error.message);
    digi_writer_close(writer);
    batch_free(&batch);
}

static void check_two_streams(struct digi_reader *reader)
{
    struct error error;
    struct batch batch = {0};
    uint32_t digis = 0, pulser = FIRST_PULSER_NUMBER;
    size_t all_digis = digis, all_pulser = pulser;
    for (size_t i = 0; i < TWO_STREAMS_BATCHES; i++) {
        all_digis += two_streams[i].digis;
        all_pulser += two_streams[i].pulser;
        if (!two_streams[i].ends_timeslice)
            continue;
        do {
            assert_int_equal(digi_reader_next(reader, &batch, &error), 1);
            check_stream(&batch.digis, &digis);
            check_stream(&batch.pulser, &pulser);
        } while (!batch.ends_timeslice);
        assert_int_equal(digis, all_digis);
        assert_int_equal(pulser, all_pulser);
    }
    assert_int_equal(digi_reader_next(reader, &batch, &error), 0);
    batch_free(&batch);
}

static void hdf5_keeps_the_pulser_stream_and_the_parameters(void **state)
{
    (void)state;
    struct error error;
    struct cabling cabling;
    assert_int_equal(cabling_load(&cabling, "mcbm2022", &error), 0);
    struct unpack_settings settings = {
        .cabling = &cabling,
        .rules = RULES_PRODUCTION,
        .parameters = json_pack("{ss ss}", "duplicates", "time", "mask_checksum", "abc"),
    };
    for (int compress = 0; compress < 2; compress++) {
        write_two_streams(
            &(struct writer_options){.path = "a.h5", .compress = compress, .settings = &settings});
        struct digi_reader *reader = digi_reader_open("a.h5", &error);
        assert_non_null(reader);
        const char *rule = NULL, *checksum = NULL;
        int counter = -1;
        assert_int_equal(json_unpack(reader->description, "{ss ss si}", "duplicates_setting", &rule,
                                     "mask_checksum", &checksum, "duplicates", &counter),
                         0);
        assert_string_equal(rule, "time");
        assert_string_equal(checksum, "abc");
        assert_int_equal(counter, 0);
        check_two_streams(reader);
        digi_reader_close(reader);
    }
    json_decref(settings.parameters);
    cabling_free(&cabling);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(hdf5_gives_back_its_digis),
        scratch_test(hdf5_keeps_the_pulser_stream_and_the_parameters),
        scratch_test(compressed_hdf5_gives_back_its_digis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
