#include "common/error.h"

#include "tests/unit/common/support/testing.h"

#include <errno.h>
#include <string.h>

static void a_new_error_drops_the_old_remedy(void **state)
{
    (void)state;
    struct error error;
    error_set(&error, ERROR_USAGE, "first");
    assert_int_equal(error_remedy(&error, "try %d", 2), -1);
    assert_string_equal(error.remedy, "try 2");

    assert_int_equal(error_set(&error, ERROR_DAMAGED, "byte %d", 7), -1);
    assert_int_equal(error.kind, ERROR_DAMAGED);
    assert_string_equal(error.message, "byte 7");
    assert_string_equal(error.remedy, "");
}

static void a_prefix_keeps_kind_and_remedy(void **state)
{
    (void)state;
    struct error error;
    error_set(&error, ERROR_TRUNCATED, "%s", "cut off at 50%s");
    error_remedy(&error, "copy it again");
    assert_int_equal(error_prefix(&error, "%s", "run%n.tsa"), -1);
    assert_string_equal(error.message, "run%n.tsa: cut off at 50%s");
    assert_int_equal(error.kind, ERROR_TRUNCATED);
    assert_string_equal(error.remedy, "copy it again");
}

static void errno_is_appended_as_text(void **state)
{
    (void)state;
    struct error error;
    errno = ENOENT;
    assert_int_equal(error_errno(&error, ERROR_MISSING_INPUT, "a.tsa"), -1);
    assert_string_equal(error.message, "a.tsa: No such file or directory");
    assert_int_equal(error.kind, ERROR_MISSING_INPUT);
}

static void every_lack_of_space_is_a_full_disk(void **state)
{
    (void)state;
    const int numbers[] = {ENOSPC, EDQUOT, EFBIG};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct error error;
        errno = numbers[i];
        error_errno(&error, ERROR_WRITE, "out.h5");
        assert_int_equal(error.kind, ERROR_DISK_FULL);
    }
}

static void overlong_text_is_cut(void **state)
{
    (void)state;
    struct error error;
    char text[2 * sizeof error.message] = "";
    memset(text, 'x', sizeof text - 1);
    error_errno(&error, ERROR_READ, "%s", text);
    error_prefix(&error, "name");
    error_remedy(&error, "%s", text);
    assert_memory_equal(error.message, "name: xx", 8);
    assert_int_equal(strlen(error.message), sizeof error.message - 1);
    assert_int_equal(strlen(error.remedy), sizeof error.remedy - 1);
}

static void each_kind_has_its_own_name_and_a_sysexits_code(void **state)
{
    (void)state;
    for (enum error_kind kind = 0; kind < ERROR_KIND_COUNT; kind++) {
        assert_non_null(error_kind_name(kind));
        assert_in_range(error_exit_code(kind), 64, 78);
        for (enum error_kind earlier = 0; earlier < kind; earlier++)
            assert_string_not_equal(error_kind_name(kind), error_kind_name(earlier));
    }
}

static void the_documented_exit_codes_hold(void **state)
{
    (void)state;
    assert_int_equal(error_exit_code(ERROR_USAGE), 64);
    assert_int_equal(error_exit_code(ERROR_TRUNCATED), 65);
    assert_int_equal(error_exit_code(ERROR_DAMAGED), 65);
    assert_int_equal(error_exit_code(ERROR_FOREIGN), 65);
    assert_int_equal(error_exit_code(ERROR_MISSING_INPUT), 66);
    assert_int_equal(error_exit_code(ERROR_UNAVAILABLE), 69);
    assert_int_equal(error_exit_code(ERROR_CANNOT_CREATE), 73);
    assert_int_equal(error_exit_code(ERROR_DISK_FULL), 74);
    assert_int_equal(error_exit_code(ERROR_TRY_AGAIN), 75);
    assert_int_equal(error_exit_code(ERROR_CONFIGURATION), 78);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_error_drops_the_old_remedy),
        cmocka_unit_test(a_prefix_keeps_kind_and_remedy),
        cmocka_unit_test(errno_is_appended_as_text),
        cmocka_unit_test(every_lack_of_space_is_a_full_disk),
        cmocka_unit_test(overlong_text_is_cut),
        cmocka_unit_test(each_kind_has_its_own_name_and_a_sysexits_code),
        cmocka_unit_test(the_documented_exit_codes_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
