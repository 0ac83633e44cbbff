/* .rra files give back their digis, and no cut or flipped byte brings the reader down. */
#include "tests/unit/common/support/testing.h"
#include "tests/unit/unpacker/support/digi_files.h"
#include "unpacker/formats/reader.h"

#include <fcntl.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

static const struct made_timeslice small[] = {{.index = 3}, {.index = 4, .digis = 9}};

/* Returns the number of timeslices, or -1 for a file that was refused as it should be. */
static int count_timeslices(const char *path)
{
    struct error error;
    struct digi_reader *reader = digi_reader_open(path, &error);
    int status = reader ? digi_reader_count(reader, &error) : -1;
    int timeslices = reader ? (int)reader->timeslices : 0;
    digi_reader_close(reader);
    if (status == 0)
        return timeslices;
    if (error_exit_code(error.kind) != EX_DATAERR || !strstr(error.message, path))
        fail_msg("%s", error.message);
    return -1;
}

static int open_small_file(bool compress, off_t *size)
{
    write_made_file("a.rra", compress, 0, small, 2);
    int file = open("a.rra", O_RDWR | O_CLOEXEC);
    assert_true(file >= 0);
    *size = lseek(file, 0, SEEK_END);
    return file;
}

static void long_and_empty_timeslices_come_back(void **state)
{
    (void)state;
    const struct made_timeslice timeslices[] = {{.index = 9},
                                                {.index = UINT64_MAX - 1, .digis = BATCH_ROWS + 1},
                                                {.index = 2, .digis = BATCH_ROWS},
                                                {.index = 2}};
    for (int compress = 0; compress < 2; compress++) {
        write_made_file("a.rra", compress, 5, timeslices, 4);
        assert_made_file("a.rra", timeslices, 4);
    }
}

static void only_a_cut_between_plain_records_stays_unseen(void **state)
{
    (void)state;
    for (int compress = 0; compress < 2; compress++) {
        off_t size = 0;
        int file = open_small_file(compress, &size), unseen = 0;
        while (size-- > 0) {
            assert_int_equal(ftruncate(file, size), 0);
            unseen += count_timeslices("a.rra") >= 0;
        }
        assert_int_equal(unseen, compress ? 0 : 2);
        close(file);
    }
}

static void flip(int file, off_t position)
{
    uint8_t byte = 0;
    assert_int_equal(pread(file, &byte, 1, position), 1);
    byte ^= 0x41;
    assert_int_equal(pwrite(file, &byte, 1, position), 1);
}

static void flipped_bytes_are_refused_or_leave_the_records(void **state)
{
    (void)state;
    for (int compress = 0; compress < 2; compress++) {
        off_t size = 0, refused = 0;
        int file = open_small_file(compress, &size);
        for (off_t position = 0; position < size; position++) {
            flip(file, position);
            int timeslices = count_timeslices("a.rra");
            refused += timeslices < 0;
            if (timeslices >= 0 && compress)
                assert_made_file("a.rra", small, 2);
            else if (timeslices >= 0)
                assert_int_equal(timeslices, 2);
            flip(file, position);
        }
        assert_true(refused > size / 2);
        close(file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(long_and_empty_timeslices_come_back),
        scratch_test(only_a_cut_between_plain_records_stays_unseen),
        scratch_test(flipped_bytes_are_refused_or_leave_the_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
