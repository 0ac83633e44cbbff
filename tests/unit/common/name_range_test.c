#include "common/cluster/name_range.h"

#include "tests/unit/common/support/testing.h"

#include <stdio.h>
#include <string.h>

enum {
    LIMIT = 1000
};

/* The names with a bar between two, or the error's message. */
static const char *expanded(const char *list, size_t limit)
{
    static struct error error;
    static char text[1024];
    struct path_list names = {0};
    int status = name_range_expand(list, limit, &names, &error);
    text[0] = '\0';
    for (size_t i = 0; status == 0 && i < names.count; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%s", i ? "|" : "",
                 names.paths[i]);
    path_list_free(&names);
    assert_true(status == 0 || error.kind == ERROR_USAGE);
    return status == 0 ? text : error.message;
}

static void names_come_in_order_with_the_last_bracket_fastest(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"spare", "spare"},
        {"b,a,b", "b|a|b"},
        {"W[0-1]F[9-10]x", "W0F9x|W0F10x|W1F9x|W1F10x"},
        {"n[7,1-2,4-4],m", "n7|n1|n2|n4|m"},
        {"n[08-10]", "n08|n09|n10"},
        {"n[999999998-999999999]", "n999999998|n999999999"},
        {" a ,\tb[ 1, 3 ]\r\n", "a|b1|b3"},
        {"10.0.[0-1].5", "10.0.0.5|10.0.1.5"},
        {"%n%s", "%n%s"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(expanded(cases[i][0], LIMIT), cases[i][1]);
}

static void bad_syntax_names_the_list_and_the_cause(void **state)
{
    (void)state;
    assert_string_equal(expanded("a,,b", LIMIT), "'a,,b': a name is empty");
    assert_string_equal(expanded("", LIMIT), "'': a name is empty");
    assert_string_equal(expanded("n[1,m", LIMIT), "'n[1,m': a [ is not closed");
    assert_string_equal(expanded("n1]", LIMIT), "'n1]': a ] has no [");
    assert_string_equal(expanded("n[5-1]", LIMIT), "'n[5-1]': the span 5-1 runs backwards");
    static const char *const brackets[] = {"n[]",     "n[1,]",        "n[-1]",  "n[1-]",
                                           "n[a-c]",  "n[1 2]",       "n[[1]]", "n[1-2-3]",
                                           "n[1..3]", "n[4294967296]"};
    for (size_t i = 0; i < sizeof brackets / sizeof *brackets; i++)
        assert_non_null(strstr(expanded(brackets[i], LIMIT), "brackets hold numbers and spans"));
}

static void the_limit_on_names_is_exact(void **state)
{
    (void)state;
    assert_string_equal(expanded("n[1-2],m", 3), "n1|n2|m");
    assert_string_equal(expanded("n[1-3],m", 3), "'n[1-3],m': more than 3 names");
    assert_non_null(strstr(expanded("[0-999999999][0-999999999]", LIMIT), "more than 1000 names"));
}

static void the_limit_on_length_is_exact(void **state)
{
    (void)state;
    char list[4000];
    snprintf(list, sizeof list, "%0*d[10]", LONGEST_RANGE_NAME - 2, 0);
    assert_int_equal(strlen(expanded(list, LIMIT)), LONGEST_RANGE_NAME);
    for (int width = LONGEST_RANGE_NAME - 8; width < LONGEST_RANGE_NAME + 2; width++) {
        snprintf(list, sizeof list, "%0*d[999999999][1]", width, 0);
        assert_non_null(strstr(expanded(list, LIMIT), "longer than 63 bytes"));
    }
    for (size_t i = 0; i < 1000; i++)
        snprintf(list + 3 * i, sizeof list - 3 * i, "[1]");
    assert_non_null(strstr(expanded(list, LIMIT), "longer than 63 bytes"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_come_in_order_with_the_last_bracket_fastest),
        cmocka_unit_test(bad_syntax_names_the_list_and_the_cause),
        cmocka_unit_test(the_limit_on_names_is_exact),
        cmocka_unit_test(the_limit_on_length_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
