#include "common/path_list.h"

#include "tests/unit/common/support/testing.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct path_list list;
static struct error error;

static int add_sequence(const char *pattern)
{
    path_list_free(&list);
    return path_list_add_sequence(&list, pattern, &error);
}

static void the_list_copies_its_paths_and_grows(void **state)
{
    (void)state;
    struct path_list own = {0};
    char path[16];
    for (int i = 0; i < 1000; i++) {
        snprintf(path, sizeof path, "%d.tsa", i);
        assert_int_equal(path_list_add(&own, path, &error), 0);
    }
    assert_int_equal(own.count, 1000);
    assert_string_equal(own.paths[0], "0.tsa");
    assert_string_equal(own.paths[999], "999.tsa");
    path_list_free(&own);
    assert_int_equal(own.count, 0);
}

static void a_file_named_like_a_pattern_is_no_sequence(void **state)
{
    (void)state;
    assert_false(path_is_sequence("run.tsa"));
    assert_true(path_is_sequence("run_%n.tsa"));
    write_file("run_%n.tsa", "");
    assert_false(path_is_sequence("run_%n.tsa"));
}

static void a_sequence_counts_from_zero(void **state)
{
    (void)state;
    write_file("run_0000.tsa", "");
    write_file("run_0001.tsa", "");
    assert_int_equal(add_sequence("run_%n.tsa"), 0);
    assert_int_equal(list.count, 2);
    assert_string_equal(list.paths[0], "run_0000.tsa");
    assert_string_equal(list.paths[1], "run_0001.tsa");
}

static void each_placeholder_counts_and_other_percent_signs_stay(void **state)
{
    (void)state;
    assert_int_equal(mkdir("0000", 0700), 0);
    write_file("0000/%s_0000%", "");
    assert_int_equal(add_sequence("%n/%s_%n%"), 0);
    assert_int_equal(list.count, 1);
    assert_string_equal(list.paths[0], "0000/%s_0000%");
}

static void a_missing_first_file_is_an_error(void **state)
{
    (void)state;
    write_file("run_0001.tsa", "");
    assert_int_equal(add_sequence("run_%n.tsa"), -1);
    assert_int_equal(error.kind, ERROR_MISSING_INPUT);
    assert_string_equal(error.message, "run_0000.tsa: No such file or directory");
}

static void files_behind_a_gap_are_added_with_a_warning(void **state)
{
    (void)state;
    write_file("[a]*0000", "");
    write_file("[a]*0001", "");
    write_file("[a]*4200", "");
    assert_int_equal(add_sequence("[a]*%n"), 1);
    assert_int_equal(list.count, 3);
    assert_string_equal(list.paths[2], "[a]*4200");
    assert_string_equal(error.message,
                        "[a]*0002 is missing from the sequence, which lacks 4198 of 4201");
}

static void a_dangling_link_does_not_end_a_sequence(void **state)
{
    (void)state;
    write_file("0000", "");
    assert_int_equal(symlink("nowhere", "0001"), 0);
    write_file("0002", "");
    assert_int_equal(add_sequence("%n"), 0);
    assert_int_equal(list.count, 3);
}

static void an_overlong_pattern_is_an_error(void **state)
{
    (void)state;
    char pattern[PATH_MAX] = "";
    for (size_t i = 0; i + 2 < sizeof pattern; i++)
        pattern[i] = "%n"[i % 2];
    assert_int_equal(add_sequence(pattern), -1);
    assert_non_null(strstr(error.message, "File name too long"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_list_copies_its_paths_and_grows),
        scratch_test(a_file_named_like_a_pattern_is_no_sequence),
        scratch_test(a_sequence_counts_from_zero),
        scratch_test(each_placeholder_counts_and_other_percent_signs_stay),
        scratch_test(a_missing_first_file_is_an_error),
        scratch_test(files_behind_a_gap_are_added_with_a_warning),
        scratch_test(a_dangling_link_does_not_end_a_sequence),
        scratch_test(an_overlong_pattern_is_an_error),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    path_list_free(&list);
    return failures;
}
