#include "tests/unit/jobs/scratch.h"

#include "jobs/cbmbatch/record/flat_json.h"

static const char sample[] =
    " { \"inner\":{\"a\": [1, \"}\\\"\"]}, \"other\": [[]], \"te\\u0078t\" : "
    "\"a\\\"\\u00e4\xc3\xb6\\\\\",\r\n"
    "\"real\": -1.5e3, \"number\":9223372036854775807,\"flag\": true, \"none\": null}\n";

enum {
    TEXT,
    NUMBER,
    INNER,
    REAL,
    FLAG,
    NONE,
    ABSENT,
    COUNT
};

static struct json_member members[COUNT] = {{.key = "text"},  {.key = "number"}, {.key = "inner"},
                                            {.key = "real"},  {.key = "flag"},   {.key = "none"},
                                            {.key = "absent"}};

/* On a copy of just that size, so that a sanitizer sees each step beyond it. */
static bool is_read(const char *text, size_t length)
{
    char *copy = strndup(text, length);
    bool read = flat_json_read(copy, members, COUNT);
    free(copy);
    return read;
}

static void members_are_found_in_any_order(void **state)
{
    (void)state;
    char text[sizeof sample];
    assert_true(flat_json_read(memcpy(text, sample, sizeof sample), members, COUNT));
    assert_string_equal(members[TEXT].text, "a\"\xc3\xa4\xc3\xb6\\");
    assert_int_equal(members[NUMBER].number, INT64_MAX);
    assert_string_equal(members[INNER].source, "{\"a\": [1, \"}\\\"\"]}");
    assert_int_equal(members[FLAG].number, 1);
    const int unknown[] = {REAL, NONE, ABSENT};
    for (size_t i = 0; i < sizeof unknown / sizeof *unknown; i++) {
        assert_int_equal(members[unknown[i]].number, -1);
        assert_null(members[unknown[i]].text);
    }
}

static void what_is_cut_off_or_damaged_is_refused(void **state)
{
    (void)state;
    for (size_t length = 0; length < strlen(sample) - 1; length++)
        assert_false(is_read(sample, length));
    const char *const damaged[] = {"[1]",
                                   "{\"a\": 1} 2",
                                   "{\"a\": 1,}",
                                   "{\"a\" 1}",
                                   "{\"a\": }",
                                   "{\"a\": 1x}",
                                   "{\"a\": 9223372036854775808}",
                                   "{\"a\": \"\xe4\"}",
                                   "{\"a\": [\"\xe4\"]}",
                                   "{\"a\": \"\\u0000\"}",
                                   "{\"a\": \"\n\"}"};
    for (size_t i = 0; i < sizeof damaged / sizeof *damaged; i++)
        assert_false(is_read(damaged[i], strlen(damaged[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_are_found_in_any_order),
        cmocka_unit_test(what_is_cut_off_or_damaged_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
