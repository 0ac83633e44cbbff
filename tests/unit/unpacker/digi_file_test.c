/* What is written to a digi file comes back from it. */
#include "tests/unit/common/support/testing.h"
#include "tests/unit/unpacker/support/collection.h"
#include "tests/unit/unpacker/support/random_archive.h"
#include "unpacker/formats/hdf5/hdf5_layout.h"
#include "unpacker/formats/reader.h"
#include "unpacker/formats/writer.h"

#include <stdio.h>

static void write_digi_file(const struct sts_run *settings, bool compress)
{
    struct error error;
    struct prepared_run run;
    struct unpack_report report = {0};
    uint64_t size = 0;
    sts_run_prepare(&run, settings);
    struct digi_writer *writer = digi_writer_open(
        &(struct writer_options){
            .path = "a.h5", .compress = compress, .content = &run.settings.content},
        &error);
    if (!writer || unpack_run(&run.settings, &writer->sink, &report, &error) < 0 ||
        digi_writer_commit(writer, &report.tallies, false, &size, &error) < 0)
        fail_msg("%s", error.message);
    digi_writer_close(writer);
    unpack_report_free(&report);
    content_free(&run.settings.content);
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
        struct sts_run settings = {.source = {.inputs = inputs, .input_count = seed % 4 ? 1 : 250},
                                   .cabling = &cabling,
                                   .execution.threads = 1 + (int)seed % 5};
        choose_random_trigger(&settings, seed);
        struct collection expected = {0}, found = {0};
        collect_run(&expected, &settings);
        if (expected.status == 0) {
            write_digi_file(&settings, compress);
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
    assert_true(most_timeslices > MIN_CHUNK_ROWS);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(hdf5_gives_back_its_digis),
        scratch_test(compressed_hdf5_gives_back_its_digis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
