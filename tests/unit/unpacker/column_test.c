/* A column holds rows back until they fill a block. None is lost, and no failed write is hidden. */
#include "common/compute/hdf5_column.h"
#include "tests/unit/common/support/testing.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

enum {
    BLOCK_ROWS = WRITE_BLOCK_BYTES / sizeof(uint32_t),
    MOST_ROWS = 12 * BLOCK_ROWS,
};

static uint32_t numbers[MOST_ROWS];

static hid_t create(struct column *column)
{
    struct error error;
    hid_t file = hdf5_create("a.h5", true, &error);
    assert_int_equal(column_create(column, file, "/rows", H5T_STD_U32LE, 2 * BLOCK_ROWS, false), 0);
    return file;
}

static void rows_come_back_wherever_they_end_in_a_block(void **state)
{
    (void)state;
    static const size_t counts[] = {0, BLOCK_ROWS,         1, BLOCK_ROWS - 2, 1, BLOCK_ROWS + 1,
                                    0, 3 * BLOCK_ROWS - 1, 5, 4 * BLOCK_ROWS};
    static uint32_t found[MOST_ROWS];
    for (uint32_t i = 0; i < MOST_ROWS; i++)
        numbers[i] = ~i;
    for (size_t appends = 0; appends <= sizeof counts / sizeof *counts; appends++) {
        struct column column;
        hid_t file = create(&column);
        size_t rows = 0;
        for (size_t i = 0; i < appends; rows += counts[i++]) {
            assert_int_equal(column_append(&column, numbers + rows, counts[i]), 0);
            assert_int_equal(column.rows, (rows + counts[i]) / BLOCK_ROWS * BLOCK_ROWS);
        }
        column_add_to_checksum(&column, numbers, rows);
        assert_int_equal(column_finish(&column), 0);

        assert_int_equal(column_open(&column, file, "/rows", H5T_STD_U32LE), 0);
        assert_int_equal(column.rows, rows);
        assert_int_equal(column_read(&column, found, rows), 0);
        assert_memory_equal(found, numbers, rows * sizeof *found);
        assert_int_equal(column_check(&column), 0);
        column_close(&column);
        H5Fclose(file);
    }
}

/* There is no room for one call: an append, or with a count of 0 the finish. As there is room again
 * afterwards, only that call can tell of the loss. */
static void check_failure(size_t held, size_t count)
{
    struct column column;
    struct rlimit usual;
    hid_t file = create(&column);
    assert_int_equal(column_append(&column, numbers, held), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, usual.rlim_max}), 0);
    int status = count ? column_append(&column, numbers, count) : column_finish(&column);
    int cause = errno;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(status, -1);
    assert_int_equal(cause, EFBIG);
    column_close(&column);
    H5Fclose(file);
}

static void every_write_that_fails_is_reported_with_its_cause(void **state)
{
    (void)state;
    check_failure(0, BLOCK_ROWS);
    check_failure(BLOCK_ROWS - 1, 1);
    check_failure(BLOCK_ROWS - 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(rows_come_back_wherever_they_end_in_a_block),
        scratch_test(every_write_that_fails_is_reported_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
