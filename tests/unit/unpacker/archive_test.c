/* The reader of archives, on files, pipes and zstd streams: whole, cut off and damaged. */
#include "tests/unit/unpacker/support/saved_archive.h"
#include "unpacker/core/random.h"
#include "unpacker/detectors/sts/sts.h"
#include "unpacker/source/archive.h"
#include "unpacker/source/message.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MICROSLICES(array) .microslices = (array), .microslice_count = COUNT(array)
#define STS .equipment = 0x1002, .system = SYSTEM_STS, .format = STS_FORMAT

/* Where the fields of `simple_archive` lie. */
enum {
    AT_LIBRARY = 30,
    AT_TYPE_SIZES = 32,
    AT_HEADER_CLASS = 40,
    AT_TYPE = 45,
    AT_COMPRESSION = 49,
    AT_HOST = 61,
    AT_USER = 78,
    AT_RECORD = 95,
    AT_DESCRIPTOR_CLASS = 100,
    AT_COMPONENTS = 125,
    AT_BLOCK_LIST = 129,
    AT_BLOCK_SIZE = 146,
    AT_BLOCK = 154,
    AT_SECOND_SIZE = 206,
    AT_SECOND_OFFSET = 210,
    AT_COMPONENT_LIST = 234,
    AT_COMPONENT_CLASS = 251,
    AT_STATED_SIZE = 272,
    AT_STATED_MICROSLICES = 280,
    SIMPLE_SIZE = 288,
    SIMPLE_OFFSET = 1000,
};

enum {
    CLEAN = -1, /* in place of an error's kind */
    MOST_KEPT = 4
};

struct bytes {
    uint8_t data[8192];
    size_t size;
};

/* What reading a whole archive gave. A timeslice is shown as text: "index@start: content;..." */
struct outcome {
    int end;
    struct error error;
    size_t timeslices, allocated;
    char shown[MOST_KEPT][256];
};

static const struct microslice_draft other_data[] = {{.start = 500, .content = "tof", .size = 3}};
static const struct microslice_draft two_contents[] = {
    {.start = 700, .content = "abcdefgh", .size = 8},
    {.start = 800, .content = "ijklmnop", .size = 8},
};
static const struct microslice_draft uneven_contents[] = {
    {.start = 600, .content = "one", .size = 3, .gap = 2, .flags = 0xF},
    {.start = 610},
    {.start = 620, .content = "three", .size = 5, .gap = 7},
};
static const struct component_draft simple = {STS, MICROSLICES(two_contents),
                                              .first_offset = SIMPLE_OFFSET};
static const struct component_draft mixed[] = {
    {.system = 0x60, MICROSLICES(other_data)},
    {STS, MICROSLICES(uneven_contents), .first_offset = UINT64_MAX - 20, .flags = 3},
    {STS},
    {STS, MICROSLICES(two_contents)},
};
/* The indices are labels: they may be huge, fall and repeat. */
static const struct timeslice_draft varied[] = {
    {.index = UINT64_C(1) << 40},
    {.index = 7, .components = mixed, .component_count = 4, .flags = 0xF},
    {.index = 7, .components = &mixed[2], .component_count = 2},
    {.index = 3, .components = &simple, .component_count = 1, .start_time = 99},
};

static struct bytes archive_of(struct archive_layout layout, const struct timeslice_draft *drafts,
                               size_t count)
{
    char path[] = "/tmp/cbm-archive-test-XXXXXX";
    close(mkstemp(path));
    struct error error;
    assert_int_equal(archive_save(path, layout, drafts, count, &error), 0);
    FILE *file = fopen(path, "rb");
    unlink(path);
    assert_non_null(file);
    struct bytes bytes = {0};
    bytes.size = fread(bytes.data, 1, sizeof bytes.data, file);
    fclose(file);
    return bytes;
}

static struct bytes simple_archive(void)
{
    const struct timeslice_draft draft = {.components = &simple, .component_count = 1};
    struct bytes bytes = archive_of(ARCHIVE_LAYOUT_2024, &draft, 1);
    assert_int_equal(bytes.size, SIMPLE_SIZE);
    return bytes;
}

static void patch(struct bytes *bytes, size_t position, uint64_t value, size_t size)
{
    memcpy(bytes->data + position, &value, size);
}

static void append(struct bytes *bytes, const void *data, size_t size)
{
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
}

/* Puts every `piece` bytes of the records into a zstd frame of their own. */
static struct bytes compressed(const struct bytes *plain, size_t piece)
{
    struct bytes packed = {0};
    append(&packed, plain->data, AT_RECORD);
    patch(&packed, AT_COMPRESSION, 1, 4);
    for (size_t at = AT_RECORD; at < plain->size; at += piece) {
        size_t size =
            ZSTD_compress(packed.data + packed.size, sizeof packed.data - packed.size,
                          plain->data + at, plain->size - at < piece ? plain->size - at : piece, 1);
        assert_false(ZSTD_isError(size));
        packed.size += size;
    }
    return packed;
}

static struct bytes microslice_archive(const uint64_t *starts, size_t count)
{
    struct bytes bytes = archive_of(ARCHIVE_LAYOUT_2024, NULL, 0);
    patch(&bytes, AT_TYPE, ARCHIVE_MICROSLICES, 4);
    bytes.size += count ? 10 : 0; /* two class infos */
    for (size_t i = 0; i < count; i++) {
        const struct microslice_descriptor descriptor = {STS, .start = starts[i], .size = 1,
                                                         .offset = 77 - i};
        append(&bytes, &descriptor, sizeof descriptor);
        append(&bytes, &(uint64_t){1}, 8);
        append(&bytes, &"abcdefgh"[i], 1);
    }
    return bytes;
}

static int choose_sts(const struct microslice_descriptor *first, const void *context)
{
    (void)context;
    return first->system == SYSTEM_STS ? 0 : NOT_CHOSEN;
}

static int load(struct timeslice *slice, struct error *error)
{
    if (timeslice_locate(slice, false, error) < 0)
        return timeslice_blame(slice, error);
    for (size_t i = 0; i < slice->part_count; i++)
        if (timeslice_load(slice, &slice->parts[i], error) < 0)
            return -1;
    return 0;
}

static void show(const struct timeslice *slice, char *text, size_t room)
{
    int used = snprintf(text, room, "%ju@%ju:", (uintmax_t)slice->index, (uintmax_t)slice->start);
    for (size_t i = 0; i < slice->microslice_count && (size_t)used < room; i++) {
        const struct microslice *microslice = &slice->microslices[i];
        assert_true(microslice->offset + microslice->size <= slice->raw_size);
        used += snprintf(text + used, room - (size_t)used, "%.*s;", (int)microslice->size,
                         (const char *)slice->raw.data + microslice->offset);
    }
}

/* Closes `descriptor`. Without `contents` only the structure is read. */
static struct outcome read_descriptor(int descriptor, bool contents)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    struct outcome outcome = {0};
    struct archive archive;
    struct timeslice slice = {0};
    const struct chooser chooser = {choose_sts, NULL};
    int status = archive_open(&archive, path, NULL, &outcome.error);
    while (status >= 0 && (status = archive_next(&archive, &chooser, &slice, &outcome.error)) > 0) {
        if (contents && (status = load(&slice, &outcome.error)) < 0)
            break;
        if (contents && outcome.timeslices < MOST_KEPT)
            show(&slice, outcome.shown[outcome.timeslices], sizeof *outcome.shown);
        outcome.timeslices++;
    }
    outcome.end = status == 0 ? CLEAN : (int)outcome.error.kind;
    outcome.allocated = slice.raw.capacity + slice.component_storage.capacity +
                        slice.descriptor_storage.capacity + slice.microslice_storage.capacity;
    if (status < 0)
        assert_non_null(strstr(outcome.error.message, path));
    timeslice_free(&slice);
    archive_close(&archive);
    close(descriptor);
    return outcome;
}

static struct outcome read_file(const struct bytes *bytes)
{
    int file = memfd_create("archive", 0);
    assert_int_equal(write(file, bytes->data, bytes->size), bytes->size);
    return read_descriptor(file, true);
}

static struct outcome read_pipe(const struct bytes *bytes)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], bytes->data, bytes->size), bytes->size);
    close(ends[1]);
    return read_descriptor(ends[0], true);
}

/* A file and a pipe must give the same. `shown` may be NULL. */
static void expect(const struct bytes *bytes, int end, size_t timeslices, const char *const *shown)
{
    const struct outcome outcomes[] = {read_file(bytes), read_pipe(bytes)};
    for (size_t i = 0; i < COUNT(outcomes); i++) {
        if (outcomes[i].end != end || outcomes[i].timeslices != timeslices)
            fail_msg("%zu bytes: end %d after %zu timeslices, not %d after %zu: %s", bytes->size,
                     outcomes[i].end, outcomes[i].timeslices, end, timeslices,
                     outcomes[i].error.message);
        for (size_t j = 0; shown && j < timeslices; j++)
            assert_string_equal(outcomes[i].shown[j], shown[j]);
    }
}

/* The start is start_time, else that of component 0 of whatever system, else 0. */
static const char *const varied_shown[] = {
    "1099511627776@0:", "7@500:one;;three;abcdefgh;ijklmnop;", "7@0:abcdefgh;ijklmnop;",
    "3@99:abcdefgh;ijklmnop;"};

static void all_versions_combine(void **state)
{
    (void)state;
    const char *const shown[][MOST_KEPT] = {
        {"0@0:", "0@500:one;;three;abcdefgh;ijklmnop;", "0@0:abcdefgh;ijklmnop;",
         "0@700:abcdefgh;ijklmnop;"},
        {varied_shown[0], varied_shown[1], varied_shown[2], "3@700:abcdefgh;ijklmnop;"},
        {varied_shown[0], varied_shown[1], varied_shown[2], varied_shown[3]},
    };
    for (uint32_t i = 0; i < 4 * 3 * 2; i++) {
        bool zstd = i % 4 == 3;
        const struct archive_layout layout = {(uint16_t)(10 + i % 11), zstd ? 2 : i % 4, i / 4 % 3,
                                              i / 12, zstd};
        struct bytes bytes = archive_of(layout, varied, COUNT(varied));
        expect(&bytes, CLEAN, COUNT(varied), shown[layout.timeslice_version]);
        bytes = archive_of(layout, NULL, 0);
        expect(&bytes, CLEAN, 0, NULL);
    }
}

static void zstd_frames_may_end_anywhere(void **state)
{
    (void)state;
    const struct bytes plain = archive_of(ARCHIVE_LAYOUT_2026, varied, COUNT(varied));
    for (size_t piece = 3; piece < plain.size; piece += piece / 2) {
        struct bytes packed = compressed(&plain, piece);
        expect(&packed, CLEAN, COUNT(varied), varied_shown);
    }
}

static void every_cut_is_noticed(void **state)
{
    (void)state;
    struct bytes bytes = archive_of(ARCHIVE_LAYOUT_2026, varied, COUNT(varied));
    for (size_t whole = COUNT(varied); whole-- > 0;) {
        size_t boundary = archive_of(ARCHIVE_LAYOUT_2026, varied, whole).size;
        for (bytes.size--; bytes.size > boundary; bytes.size--) {
            expect(&bytes, ERROR_TRUNCATED, whole, varied_shown);
            struct bytes packed = compressed(&bytes, bytes.size);
            expect(&packed, ERROR_TRUNCATED, whole, varied_shown);
        }
        expect(&bytes, CLEAN, whole, varied_shown);
    }
    /* An incomplete Boost header is refused for good. */
    while (bytes.size-- > 0)
        expect(&bytes, bytes.size < AT_HEADER_CLASS ? ERROR_DAMAGED : ERROR_TRUNCATED, 0, NULL);
}

static void an_unfinished_frame_is_a_cut(void **state)
{
    (void)state;
    const size_t empty_frame = 9;
    struct archive_layout layout = ARCHIVE_LAYOUT_2026;
    layout.compressed = true;
    struct bytes bytes = archive_of(layout, varied, COUNT(varied));
    /* The records fill one zstd block, which yields nothing until it is whole. */
    size_t boundary = bytes.size - empty_frame;
    for (bytes.size--; bytes.size > AT_RECORD; bytes.size--)
        expect(&bytes, bytes.size == boundary ? CLEAN : ERROR_TRUNCATED,
               bytes.size >= boundary ? COUNT(varied) : 0, varied_shown);
}

static void wrong_fields_are_refused(void **state)
{
    (void)state;
    static const struct {
        size_t position, size;
        uint64_t value;
        int end;
        const char *cause;
    } cases[] = {
        {0, 1, 21, ERROR_FOREIGN, "not a timeslice archive"},
        {29, 1, 'x', ERROR_FOREIGN, "not a timeslice archive"},
        {0, 4, 0x746F6F72, ERROR_FOREIGN, "ROOT"},
        {AT_LIBRARY, 2, 9, ERROR_DAMAGED, "version 9"},
        {AT_LIBRARY, 2, 0x1200, ERROR_DAMAGED, "version 4608"},
        {AT_TYPE_SIZES + 1, 1, 4, ERROR_DAMAGED, "type sizes"},
        {AT_TYPE_SIZES + 4, 4, 1 << 24, ERROR_DAMAGED, "byte order"},
        {AT_TYPE, 4, 2, ERROR_FOREIGN, "reconstruction"},
        {AT_TYPE, 4, 3, ERROR_FOREIGN, "QA"},
        {AT_TYPE, 4, 4, ERROR_DAMAGED, "type 4"},
        {AT_COMPRESSION, 4, 2, ERROR_DAMAGED, "compression 2"},
        {AT_COMPRESSION, 4, 1, ERROR_DAMAGED, "zstd"},
        {AT_HOST, 8, MAX_NAME_BYTES + 1, ERROR_DAMAGED, "host name"},
        {AT_USER, 8, UINT64_MAX, ERROR_DAMAGED, "user name"},
        {AT_HEADER_CLASS, 1, 1, ERROR_DAMAGED, "tracking"},
        {AT_RECORD, 1, 1, ERROR_DAMAGED, "tracking"},
        {AT_DESCRIPTOR_CLASS, 1, 1, ERROR_DAMAGED, "tracking"},
        {AT_BLOCK_LIST, 1, 1, ERROR_DAMAGED, "tracking"},
        {AT_COMPONENT_LIST, 1, 1, ERROR_DAMAGED, "tracking"},
        {AT_COMPONENT_CLASS, 1, 1, ERROR_DAMAGED, "tracking"},
        {AT_HEADER_CLASS + 1, 4, 3, ERROR_DAMAGED, "version 3"},
        {AT_RECORD + 1, 4, 1, ERROR_DAMAGED, "version 1"},
        {AT_DESCRIPTOR_CLASS + 1, 4, 3, ERROR_DAMAGED, "version 3"},
        {AT_BLOCK_LIST + 1, 4, 1, ERROR_DAMAGED, "version 1"},
        {AT_COMPONENT_LIST + 1, 4, 1, ERROR_DAMAGED, "version 1"},
        {AT_COMPONENT_CLASS + 1, 4, 2, ERROR_DAMAGED, "version 2"},
        {AT_COMPONENTS, 4, UINT32_MAX, ERROR_DAMAGED, "list of blocks"},
        {AT_BLOCK_LIST + 5, 8, (UINT64_C(1) << 32) + 1, ERROR_DAMAGED, "list of blocks"},
        {AT_COMPONENT_LIST + 5, 8, 0, ERROR_DAMAGED, "list of components"},
        {AT_BLOCK_SIZE, 8, UINT64_C(1) << 32, ERROR_TRUNCATED, "timeslice 0, at byte 288"},
        {AT_STATED_SIZE, 8, 79, ERROR_DAMAGED, "said to have 79"},
        {AT_STATED_MICROSLICES, 8, 3, ERROR_DAMAGED, "3 microslices"},
        {AT_STATED_MICROSLICES, 8, UINT64_C(1) << 59, ERROR_DAMAGED, "too small"},
        {AT_SECOND_SIZE, 4, 9, ERROR_DAMAGED, "outside its block"},
        {AT_SECOND_SIZE, 4, UINT32_MAX, ERROR_DAMAGED, "outside its block"},
        {AT_SECOND_OFFSET, 8, SIMPLE_OFFSET - 1, ERROR_DAMAGED, "outside its block"},
        {AT_SECOND_OFFSET, 8, SIMPLE_OFFSET + 9, ERROR_DAMAGED, "outside its block"},
        {AT_SECOND_OFFSET, 8, UINT64_MAX, ERROR_DAMAGED, "outside its block"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct bytes bytes = simple_archive();
        patch(&bytes, cases[i].position, cases[i].value, cases[i].size);
        expect(&bytes, cases[i].end, 0, NULL);
        const struct outcome outcome = read_file(&bytes);
        if (!strstr(outcome.error.message, cases[i].cause))
            fail_msg("'%s' is missing in: %s", cases[i].cause, outcome.error.message);
    }
}

static void harmless_oddities_are_accepted(void **state)
{
    (void)state;
    static const struct {
        size_t position, size;
        uint64_t value;
        const char *shown;
    } cases[] = {
        {AT_BLOCK, 2, 0, "0@700:abcdefgh;ijklmnop;"},             /* header id and version */
        {AT_BLOCK + 4, 2, 1, "0@700:abcdefgh;ijklmnop;"},         /* a CRC that is wrong */
        {AT_BLOCK + 32 + 6, 1, 0x60, "0@700:abcdefgh;ijklmnop;"}, /* only the first system counts */
        {AT_SECOND_OFFSET, 8, SIMPLE_OFFSET + 3, "0@700:abcdefgh;defghijk;"},
        {AT_STATED_MICROSLICES, 8, 0, "0@0:"}, /* empty, whatever the block holds */
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct bytes bytes = simple_archive();
        patch(&bytes, cases[i].position, cases[i].value, cases[i].size);
        expect(&bytes, CLEAN, 1, &cases[i].shown);
    }
    /* Contents that are not used are not checked. */
    struct bytes bytes = simple_archive();
    patch(&bytes, AT_BLOCK + 6, 0x60, 1);
    patch(&bytes, AT_SECOND_SIZE, UINT32_MAX, 4);
    expect(&bytes, CLEAN, 1, (const char *[]){"0@700:"});
}

static void names_may_be_empty_or_as_long_as_the_limit(void **state)
{
    (void)state;
    const struct bytes original = simple_archive();
    struct bytes bytes = {0};
    append(&bytes, original.data, AT_HOST);
    append(&bytes, &(uint64_t){MAX_NAME_BYTES}, 8);
    bytes.size += MAX_NAME_BYTES + 8; /* the user name has length 0 */
    append(&bytes, original.data + AT_RECORD, original.size - AT_RECORD);
    expect(&bytes, CLEAN, 1, (const char *[]){"0@700:abcdefgh;ijklmnop;"});
}

static void components_are_limited(void **state)
{
    (void)state;
    struct bytes bytes = simple_archive();
    for (uint64_t count = MAX_COMPONENTS; count <= MAX_COMPONENTS + 1; count++) {
        patch(&bytes, AT_COMPONENTS, count, 4);
        patch(&bytes, AT_BLOCK_LIST + 5, count, 8);
        patch(&bytes, AT_COMPONENT_LIST + 5, count, 8);
        /* Empty components are all zeros: 8 bytes for the block and 32 for the descriptor. */
        int file = memfd_create("archive", 0);
        off_t list = (off_t)(AT_BLOCK_SIZE + 8 * count), list_size = 5 + 12 + 5;
        assert_int_equal(write(file, bytes.data, AT_BLOCK_SIZE), AT_BLOCK_SIZE);
        assert_int_equal(pwrite(file, bytes.data + AT_COMPONENT_LIST, 13, list), 13);
        assert_int_equal(ftruncate(file, list + list_size + 32 * (off_t)count), 0);
        assert_int_equal(read_descriptor(file, true).end,
                         count == MAX_COMPONENTS ? CLEAN : ERROR_TOO_LARGE);
    }
}

/* A file with holes, whose block begins with three equal descriptors. */
static int huge_archive(uint8_t system, uint64_t block, uint64_t microslices, uint32_t content)
{
    struct bytes bytes = simple_archive();
    patch(&bytes, AT_BLOCK_SIZE, block, 8);
    patch(&bytes, AT_STATED_SIZE, block, 8);
    patch(&bytes, AT_STATED_MICROSLICES, microslices, 8);
    const struct microslice_descriptor descriptor = {.system = system, .size = content};
    const size_t tail = SIMPLE_SIZE - AT_COMPONENT_LIST;
    int file = memfd_create("archive", 0);
    assert_int_equal(write(file, bytes.data, AT_BLOCK), AT_BLOCK);
    for (int i = 0; i < 3; i++)
        assert_int_equal(write(file, &descriptor, sizeof descriptor), sizeof descriptor);
    assert_int_equal(pwrite(file, bytes.data + AT_COMPONENT_LIST, tail, (off_t)(AT_BLOCK + block)),
                     tail);
    return file;
}

static void microslices_and_bytes_are_limited(void **state)
{
    (void)state;
    const uint64_t most = MAX_TIMESLICE_BYTES;
    int file = huge_archive(SYSTEM_STS, most, MAX_MICROSLICES, 0);
    assert_int_equal(read_descriptor(file, false).end, CLEAN);
    const int too_large[] = {
        huge_archive(SYSTEM_STS, most, MAX_MICROSLICES + 1, 0),
        huge_archive(SYSTEM_STS, most + 1, 1, 0),
        huge_archive(SYSTEM_STS, most / 2, 3, (uint32_t)(most / 3 + 1)), /* contents overlap */
    };
    for (size_t i = 0; i < COUNT(too_large); i++) {
        const struct outcome outcome = read_descriptor(too_large[i], true);
        assert_int_equal(outcome.end, ERROR_TOO_LARGE);
        assert_non_null(strstr(outcome.error.message, "limit"));
        assert_in_range(outcome.allocated, 0, 4096);
    }
}

static void other_systems_take_no_memory_and_have_no_limit(void **state)
{
    (void)state;
    int file = huge_archive(0x60, UINT64_C(1) << 44, UINT64_C(1) << 30, 0);
    const struct outcome outcome = read_descriptor(file, true);
    assert_int_equal(outcome.end, CLEAN);
    assert_int_equal(outcome.timeslices, 1);
    assert_in_range(outcome.allocated, 0, 4096);
}

/* A timeslice ends after 128 ms, or where the time falls. An equal time does not end it. */
static const uint64_t link_starts[] = {5, 5, 128000004, 128000005, 128000009, 128000008};
static const char *const link_shown[] = {"0@5:a;b;c;", "1@128000005:d;e;", "2@128000008:f;"};

static void microslice_archives_are_cut_into_timeslices(void **state)
{
    (void)state;
    struct bytes bytes = microslice_archive(link_starts, COUNT(link_starts));
    expect(&bytes, CLEAN, 3, link_shown);
    struct bytes packed = compressed(&bytes, 50);
    expect(&packed, CLEAN, 3, link_shown);
    bytes = microslice_archive(NULL, 0);
    expect(&bytes, CLEAN, 0, NULL);
}

static void microslice_archives_are_checked(void **state)
{
    (void)state;
    /* Tracking byte and version of both classes, and the length of the first content. */
    const size_t positions[] = {0, 1, 5, 6, 10 + 32};
    for (size_t i = 0; i < COUNT(positions); i++) {
        struct bytes bytes = microslice_archive(link_starts, 2);
        bytes.data[AT_RECORD + positions[i]]++;
        expect(&bytes, ERROR_DAMAGED, 0, NULL);
    }
    /* A cut keeps the whole microslices before it. */
    const char *const last_shown[] = {link_shown[0], "1@128000005:d;"};
    for (size_t whole = 3; whole <= 4; whole++) {
        struct bytes bytes = microslice_archive(link_starts, whole + 1);
        size_t boundary = microslice_archive(link_starts, whole).size;
        for (bytes.size--; bytes.size > boundary; bytes.size--)
            expect(&bytes, ERROR_TRUNCATED, whole - 2, last_shown);
    }
}

static void corrupt(struct bytes *bytes, struct random *random)
{
    for (uint32_t changes = 1 + random_below(random, 3); changes > 0; changes--) {
        size_t position = random_below(random, (uint32_t)bytes->size);
        uint64_t value = random_bits(random);
        if (random_below(random, 2))
            bytes->data[position] ^= (uint8_t)(1 << value % 8);
        else
            patch(bytes, position, value >> random_below(random, 64), 1 + random_below(random, 8));
    }
}

static void random_damage_is_survived_in_little_memory(void **state)
{
    (void)state;
    const struct bytes plain = archive_of(ARCHIVE_LAYOUT_2026, varied, COUNT(varied));
    const struct bytes originals[] = {plain, compressed(&plain, 300),
                                      microslice_archive(link_starts, COUNT(link_starts))};
    struct random random = {1};
    size_t clean = 0;
    const size_t rounds = 12000;
    for (size_t round = 0; round < rounds; round++) {
        struct bytes bytes = originals[round % COUNT(originals)];
        corrupt(&bytes, &random);
        const struct outcome outcome = round % 2 ? read_file(&bytes) : read_pipe(&bytes);
        assert_in_range(outcome.allocated, 0, 16 << 20);
        if (outcome.end == CLEAN)
            clean++;
        else if (error_exit_code(outcome.error.kind) != 65)
            fail_msg("round %zu: %s", round, outcome.error.message);
    }
    assert_in_range(clean, rounds / 20, rounds - rounds / 20);
}

/* As when a sampler announces a timeslice of no bytes. */
static void a_message_may_have_no_piece(void **state)
{
    (void)state;
    struct timeslice slice = {0};
    struct error error;
    assert_int_equal(message_read(&(struct pieces){0}, &(struct chooser){0}, &slice, &error), -1);
    assert_int_equal(error_exit_code(error.kind), 65);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_versions_combine),
        cmocka_unit_test(zstd_frames_may_end_anywhere),
        cmocka_unit_test(every_cut_is_noticed),
        cmocka_unit_test(an_unfinished_frame_is_a_cut),
        cmocka_unit_test(wrong_fields_are_refused),
        cmocka_unit_test(harmless_oddities_are_accepted),
        cmocka_unit_test(names_may_be_empty_or_as_long_as_the_limit),
        cmocka_unit_test(components_are_limited),
        cmocka_unit_test(microslices_and_bytes_are_limited),
        cmocka_unit_test(other_systems_take_no_memory_and_have_no_limit),
        cmocka_unit_test(microslice_archives_are_cut_into_timeslices),
        cmocka_unit_test(microslice_archives_are_checked),
        cmocka_unit_test(random_damage_is_survived_in_little_memory),
        cmocka_unit_test(a_message_may_have_no_piece),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
