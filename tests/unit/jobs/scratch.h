/* A folder of its own for each test, which is also the current one. */
#ifndef CBM_TESTS_UNIT_JOBS_SCRATCH_H
#define CBM_TESTS_UNIT_JOBS_SCRATCH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "jobs/cbmbatch/record/folder.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct path scratch;
static struct error error;

static inline int scratch_enter(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    struct path made = path_join(parent ? parent : "/tmp", "cbm-test.XXXXXX");
    return mkdtemp(made.text) && realpath(made.text, scratch.text) ? chdir(scratch.text) : -1;
}

static inline int scratch_remove(const char *path, const struct stat *file, int type,
                                 struct FTW *place)
{
    (void)file, (void)type, (void)place;
    return remove(path);
}

static inline int scratch_leave(void **state)
{
    (void)state;
    return chdir("/") == 0 ? nftw(scratch.text, scratch_remove, 16, FTW_DEPTH | FTW_PHYS) : -1;
}

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

static inline void write_bytes(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static inline void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

static inline void assert_error(int status, enum error_kind kind, const char *part)
{
    assert_int_equal(status, -1);
    if (error.kind != kind || !strstr(error.message, part))
        fail_msg("wanted %s with '%s', got %s: %s", error_kind_name(kind), part,
                 error_kind_name(error.kind), error.message);
}

#endif
