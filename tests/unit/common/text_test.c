#include "common/text.h"

#include "tests/unit/common/support/testing.h"

static void counts_are_grouped_by_thousands(void **state)
{
    (void)state;
    assert_string_equal(text_count(0).text, "0");
    assert_string_equal(text_count(999).text, "999");
    assert_string_equal(text_count(1000).text, "1,000");
    assert_string_equal(text_count(100200).text, "100,200");
    assert_string_equal(text_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

static void sizes_have_three_digits(void **state)
{
    (void)state;
    assert_string_equal(text_bytes(0).text, "0 B");
    assert_string_equal(text_bytes(999).text, "999 B");
    assert_string_equal(text_bytes(3221225472.0).text, "3.22 GB");
    assert_string_equal(text_bytes((double)UINT64_MAX).text, "18.4 EB");
}

static void a_size_that_rounds_up_takes_the_next_unit(void **state)
{
    (void)state;
    assert_string_equal(text_bytes(999499).text, "999 kB");
    assert_string_equal(text_bytes(999500).text, "1 MB");
    assert_string_equal(text_bytes(999999).text, "1 MB");
}

static void durations_take_the_unit_that_fits(void **state)
{
    (void)state;
    assert_string_equal(text_duration(0).text, "0.00 s");
    assert_string_equal(text_duration(0.42).text, "0.42 s");
    assert_string_equal(text_duration(42.4).text, "42 s");
    assert_string_equal(text_duration(59.6).text, "1 min 00 s");
    assert_string_equal(text_duration(185).text, "3 min 05 s");
    assert_string_equal(text_duration(3599.6).text, "1 h 00 min");
    assert_string_equal(text_duration(7800).text, "2 h 10 min");
}

static void only_one_is_singular(void **state)
{
    (void)state;
    assert_string_equal(text_plural(0), "s");
    assert_string_equal(text_plural(1), "");
    assert_string_equal(text_plural(2), "s");
}

static void endings_ignore_letter_case(void **state)
{
    (void)state;
    assert_true(text_ends_with("run.TSA", ".tsa"));
    assert_true(text_ends_with(".tsa", ".tsa"));
    assert_false(text_ends_with("tsa", ".tsa"));
    assert_false(text_ends_with("run.tsa.old", ".tsa"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_grouped_by_thousands),
        cmocka_unit_test(sizes_have_three_digits),
        cmocka_unit_test(a_size_that_rounds_up_takes_the_next_unit),
        cmocka_unit_test(durations_take_the_unit_that_fits),
        cmocka_unit_test(only_one_is_singular),
        cmocka_unit_test(endings_ignore_letter_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
