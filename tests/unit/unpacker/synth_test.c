/* The words of synthetic links, and what the archive writer promises beyond a round trip. */
#include "tests/unit/unpacker/support/saved_archive.h"
#include "unpacker/detectors/sts/synth/link_model.h"
#include "unpacker/source/archive.h"
#include "unpacker/tools/synth/synth.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

static struct cabling cabling;
static const struct faults no_faults;
static struct error error;
static char folder[] = "/tmp/cbm-synth-test-XXXXXX", path[64];

static int set_up(void **state)
{
    (void)state;
    if (!mkdtemp(folder))
        return -1;
    snprintf(path, sizeof path, "%s/a.tsa", folder);
    return cabling_load(&cabling, "mcbm2022", &error);
}

static int tear_down(void **state)
{
    (void)state;
    cabling_free(&cabling);
    unlink(path);
    return rmdir(folder);
}

struct sample {
    uint32_t *words;
    size_t count;
    struct hit_counts hits;
};

static struct sample sample_of(enum synth_shape_id shape, size_t link, uint64_t number)
{
    struct link_model model;
    const struct beam beam = {.shape = &synth_shapes[shape], .seed = 1};
    link_model_init(&model, &beam, &no_faults, &cabling, link);
    size_t capacity = link_model_capacity(&model, number);
    struct sample sample = {.words = malloc(capacity * sizeof *sample.words)};
    assert_non_null(sample.words);
    sample.count = link_model_fill(&model, number, sample.words, &sample.hits);
    assert_in_range(sample.count, 3, capacity);
    return sample;
}

static void check_microslice(enum synth_shape_id shape, size_t link, uint64_t number)
{
    struct sample sample = sample_of(shape, link, number);
    assert_int_equal(word_type(sample.words[0]), WORD_EPOCH);
    assert_int_equal(word_type(sample.words[1]), WORD_TS_MSB);
    uint64_t first = SYNTH_START / EPOCH_NS + number * synth_shapes[shape].microslice_epochs;
    uint64_t epochs = 0, hits = 0, unconnected = 0;
    for (size_t i = 0; i < sample.count; i++) {
        uint32_t word = sample.words[i];
        if (word_type(word) == WORD_TS_MSB)
            assert_int_equal(word_epoch(word), (first + epochs++) % CYCLE_EPOCHS);
        if (!word_is_hit(word))
            continue;
        hits++;
        unconnected += word_elink(word) >= cabling.links[link].elink_count ||
                       cabling.links[link].elinks[word_elink(word)].module == UNCONNECTED;
    }
    assert_int_equal(epochs, synth_shapes[shape].microslice_epochs);
    assert_int_equal(hits, sample.hits.all);
    assert_int_equal(unconnected, 0);
    free(sample.words);
}

static void microslices_are_well_formed_and_truly_counted(void **state)
{
    (void)state;
    for (enum synth_shape_id shape = 0; shape < SHAPE_COUNT; shape++) {
        uint64_t to_wrap = CYCLE_EPOCHS - SYNTH_START / EPOCH_NS % CYCLE_EPOCHS;
        for (size_t link = 0; link < cabling.link_count; link++) {
            check_microslice(shape, link, 1);
            check_microslice(shape, link, to_wrap / synth_shapes[shape].microslice_epochs);
        }
    }
}

static uint64_t mean_bytes(enum synth_shape_id shape, uint64_t number)
{
    uint64_t bytes = 0;
    for (size_t link = 0; link < cabling.link_count; link++) {
        struct sample sample = sample_of(shape, link, number);
        bytes += 4 * sample.count;
        free(sample.words);
    }
    return cabling.link_count ? bytes / cabling.link_count : 0;
}

static void shapes_have_their_stated_density(void **state)
{
    (void)state;
    assert_in_range(mean_bytes(SHAPE_RUN2456, 0), 268000, 278000);
    assert_in_range(mean_bytes(SHAPE_RUN2391, 0), 89000, 95000);
    assert_in_range(mean_bytes(SHAPE_SPARSE, 0), 2200, 2700);
    assert_in_range(mean_bytes(SHAPE_DENSE_EPOCH, 100), 2200, 2700);
    assert_in_range(mean_bytes(SHAPE_DENSE_EPOCH, 101), 4000000, 4003000);
}

/* Data in order would flatter any sort. */
static void hits_are_not_sorted_within_an_epoch(void **state)
{
    (void)state;
    struct sample sample = sample_of(SHAPE_RUN2456, 0, 0);
    size_t falling = 0;
    for (size_t i = 1; i < sample.count; i++)
        falling += word_is_hit(sample.words[i - 1]) && word_is_hit(sample.words[i]) &&
                   word_clock(sample.words[i]) < word_clock(sample.words[i - 1]);
    assert_in_range(100 * falling / sample.hits.all, 35, 50);
    free(sample.words);
}

static int choose_all(const struct microslice_descriptor *first, const void *context)
{
    (void)first;
    (void)context;
    return 0;
}

static void the_overlap_is_repeated_by_the_next_timeslice(void **state)
{
    (void)state;
    const struct synth_shape *shape = &synth_shapes[SHAPE_SMALL];
    const struct option_spec *const tables[] = {simulator_options, NULL};
    struct arguments options;
    struct simulators simulators = {0};
    assert_int_equal(
        arguments_parse(&options, tables, 1, (char *const[]){(char[]){"--detectors=all"}}, &error),
        0);
    assert_int_equal(simulators_open(&simulators, &options, &error), 0);
    const struct synth_request request = {path, &simulators, .timeslices = 2};
    struct synth_truth truth;
    assert_int_equal(synth_write(&request, &truth, &error), 0);
    simulators_close(&simulators);
    arguments_free(&options);

    struct archive archive;
    struct timeslice slices[2] = {{0}};
    assert_int_equal(archive_open(&archive, path, NULL, &error), 0);
    for (size_t i = 0; i < 2; i++) {
        struct timeslice *slice = &slices[i];
        assert_int_equal(archive_next(&archive, &(struct chooser){choose_all, NULL}, slice, &error),
                         1);
        assert_true(slice->component_count >= cabling.link_count + shape->other_components);
        assert_int_equal(timeslice_locate(slice, false, &error), 0);
        for (size_t part = 0; part < slice->part_count; part++)
            assert_int_equal(timeslice_load(slice, &slice->parts[part], &error), 0);
    }
    for (size_t i = 0; i < slices[0].descriptor_count; i += shape->core_microslices + 1) {
        const struct microslice *overlap = &slices[0].microslices[i + shape->core_microslices];
        const struct microslice *repeat = &slices[1].microslices[i];
        assert_int_equal(overlap->start, repeat->start);
        assert_int_equal(overlap->size, repeat->size);
        assert_memory_equal((const char *)slices[0].raw.data + overlap->offset,
                            (const char *)slices[1].raw.data + repeat->offset, repeat->size);
    }
    timeslice_free(&slices[0]);
    timeslice_free(&slices[1]);
    archive_close(&archive);
}

static size_t read_back(uint8_t *bytes, size_t room)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, room, file);
    fclose(file);
    return size;
}

static void zstd_streams_end_as_those_of_flesnet(void **state)
{
    (void)state;
    static const uint8_t empty_frame[] = {0x28, 0xB5, 0x2F, 0xFD, 0x20, 0, 1, 0, 0};
    struct archive_layout layout = ARCHIVE_LAYOUT_2024;
    uint8_t bytes[256];
    assert_int_equal(archive_save(path, layout, NULL, 0, &error), 0);
    size_t header = read_back(bytes, sizeof bytes);

    layout.compressed = true;
    assert_int_equal(archive_save(path, layout, NULL, 0, &error), 0);
    assert_int_equal(read_back(bytes, sizeof bytes), header + sizeof empty_frame);
    assert_memory_equal(bytes + header, empty_frame, sizeof empty_frame);

    assert_int_equal(archive_save(path, layout, &(struct timeslice_draft){0}, 1, &error), 0);
    size_t first_frame = read_back(bytes, sizeof bytes) - header - sizeof empty_frame;
    assert_int_equal(ZSTD_findFrameCompressedSize(bytes + header, first_frame), first_frame);
    assert_true(ZSTD_getFrameContentSize(bytes + header, first_frame) == ZSTD_CONTENTSIZE_UNKNOWN);
    assert_memory_equal(bytes + header + first_frame, empty_frame, sizeof empty_frame);
}

static void a_refused_or_discarded_archive_leaves_no_file(void **state)
{
    (void)state;
    unlink(path);
    const struct archive_layout impossible[] = {
        {18, 3, 1, 0, false}, {18, 2, 3, 0, false}, {18, 2, 1, 2, false}, {18, 1, 1, 0, true}};
    for (size_t i = 0; i < sizeof impossible / sizeof *impossible; i++)
        assert_null(archive_writer_open(path, impossible[i], &error));
    struct archive_writer *writer = archive_writer_open(path, ARCHIVE_LAYOUT_2022, &error);
    assert_non_null(writer);
    assert_int_equal(archive_writer_add(writer, &(struct timeslice_draft){0}, &error), 0);
    assert_int_equal(access(path, F_OK), -1);
    archive_writer_discard(writer);
    assert_int_equal(access(path, F_OK), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(microslices_are_well_formed_and_truly_counted),
        cmocka_unit_test(shapes_have_their_stated_density),
        cmocka_unit_test(hits_are_not_sorted_within_an_epoch),
        cmocka_unit_test(the_overlap_is_repeated_by_the_next_timeslice),
        cmocka_unit_test(zstd_streams_end_as_those_of_flesnet),
        cmocka_unit_test(a_refused_or_discarded_archive_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
