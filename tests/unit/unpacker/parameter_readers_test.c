/* The readers of YAML and .par files, apart from any detector. */
#include "unpacker/parameters/par_file.h"
#include "unpacker/parameters/yaml_tree.h"

#include "tests/unit/common/support/testing.h"

#include <string.h>

static struct error error;
static struct parameter_file file;
static struct tree tree;
static struct par_container par;

static int release(void **state)
{
    (void)state;
    tree_free(&tree);
    par_free(&par);
    parameter_file_free(&file);
    return 0;
}

static void take_text(const char *text)
{
    release(NULL);
    file = (struct parameter_file){.path = strdup("in"), .plain_text = strdup(text)};
    for (; *text; text++)
        file.line_count += *text == '\n';
}

struct record {
    int8_t small;
    uint32_t address;
    float gain;
    double time;
    bool is_on;
    struct node list;
};

static int read_record(const char *text, struct record *record)
{
    static const struct field fields[] = {
        FIELD(struct record, small, "small"),
        FIELD(struct record, address, "address", .is_optional = true),
        FIELD(struct record, gain, "gain", .is_optional = true),
        FIELD(struct record, time, "time", .is_optional = true),
        FIELD(struct record, is_on, "on", .is_optional = true),
        FIELD(struct record, list, "list", .is_optional = true),
        IGNORED_FIELD("note"),
        {0},
    };
    take_text(text);
    assert_int_equal(tree_load(&tree, &file, &error), 0);
    return node_read_fields(tree.root, "a record", fields, record, &error);
}

static void fields_get_the_values_of_their_types(void **state)
{
    (void)state;
    struct record record = {0};
    assert_int_equal(read_record("{small: -128, address: 0xFFFFFFFF, time: -2.5e1, on: y,\n"
                                 " list: [1, 0x10, 65535], note: [any], other: 1}\n",
                                 &record),
                     0);
    assert_true(record.small == -128 && record.address == UINT32_MAX && record.is_on);
    assert_true(record.time == -25);
    assert_int_equal(file.warning_count, 1);

    uint16_t items[4];
    assert_int_equal(node_read_array(record.list, "list", NULL, items, 3, &error), 0);
    assert_memory_equal(items, ((uint16_t[]){1, 16, 65535}), 3 * sizeof *items);
    assert_int_equal(node_read_array(record.list, "list", NULL, items, 4, &error), -1);
    assert_string_equal(error.message, "in:2: list has 3 entries, but needs 4");
}

static void a_float_is_rounded_once(void **state)
{
    (void)state;
    /* Just above the middle of two floats. As a double it is the middle, which rounds down. */
    struct record record;
    assert_int_equal(read_record("small: 0\ngain: 1.0000000596046447754\n", &record), 0);
    assert_true(record.gain == 0x1.000002p0F);
}

static void absent_keys_keep_their_defaults(void **state)
{
    (void)state;
    struct record record = {.time = 3};
    assert_int_equal(read_record("small: 1\n", &record), 0);
    assert_true(record.time == 3);
    assert_int_equal(record.list.kind, NODE_ABSENT);
    assert_int_equal(node_expect_list(record.list, "list", &error), 0);
    assert_int_equal(read_record("small: 1\nlist:\n", &record), 0);
    assert_int_equal(record.list.kind, NODE_EMPTY);
}

static void a_bad_field_is_named_by_its_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"small: 128\n", "in:1: expected a whole number from -128 to 127, not '128'"},
        {"small: 1\ngain: 1e39\n", "in:2: expected a number, not '1e39'"},
        {"small: 1\ntime: nan\n", "in:2: expected a number, not 'nan'"},
        {"small: 1\ntime: [1]\n", "in:2: expected a number, not '[...]'"},
        {"small: 1\nsmall: 1\n", "in:2: small is given twice"},
        {"time: 1\n", "in:1: a record needs the key small"},
        {"- 1\n", "in:1: a record must be a map of keys and values, not '[...]'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(read_record(cases[i][0], &(struct record){0}), -1);
        assert_string_equal(error.message, cases[i][1]);
    }
}

static int read_par(const char *text)
{
    static const struct par_spec specs[] = {
        {"Ids", PAR_INT, NULL}, {"Shift", PAR_DOUBLE, NULL}, {"Unused", PAR_IGNORED, NULL}, {0}};
    take_text(text);
    return par_read(&par, &file, "CbmTestPar", specs, &error);
}

static void comments_may_follow_values(void **state)
{
    (void)state;
    assert_int_equal(read_par("[CbmOtherPar]\nIds: Int_t 9\n####\n[CbmTestPar] // ours\n"
                              "Ids: Int_t \\ // a: b\n"
                              "  0x10 -1 \\ #link 1 \\\n"
                              " \\\n"
                              "// between\n"
                              "  # indented\n"
                              "  010 // the last \\\n"
                              "Unused: Text_t any\n"
                              "Shift: Double_t 1.5#ns\n####\nShift: Double_t 2\n"),
                     0);
    const struct par_value *ids = par.entries[0].values;
    assert_int_equal(par_expect_count(&par, 0, 3, NULL, &error), 0);
    assert_true(ids[0].number == 16 && ids[1].number == -1 && ids[2].number == 8);
    assert_int_equal(ids[2].line, 10);
    assert_true(par.entries[1].count == 1 && par.entries[1].values[0].number == 1.5);
    assert_int_equal(file.warning_count, 0);
}

static void a_missing_entry_gets_its_true_reason(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[CbmTestPar]\nIds: Int_t 1\n", "cut off"},
        {"[CbmTestPar]\nIds: Int_t 1\n####\n", "older than this entry"},
        {"[CbmTestPar]\nIds: Int_t 1\n# shifts\nShift: Double_t 1\n", "start a comment with //"},
        {"[CbmOtherPar]\nIds: Int_t 1\n", "another detector"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(read_par(cases[i][0]), -1);
        assert_non_null(strstr(error.remedy, cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_get_the_values_of_their_types),
        cmocka_unit_test(a_float_is_rounded_once),
        cmocka_unit_test(absent_keys_keep_their_defaults),
        cmocka_unit_test(a_bad_field_is_named_by_its_line),
        cmocka_unit_test(comments_may_follow_values),
        cmocka_unit_test(a_missing_entry_gets_its_true_reason),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
