#include "common/cluster/board_set.h"

#include "tests/unit/common/support/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NODES "nodes = ({ name = \"n[1-2]\"; slots = 4; gpus = 2; });\n"
#define BOARDS(groups) NODES "boards = (" groups ");\n"
#define ON_N1 "node = \"n1\"; "

static struct inventory inventory;
static struct error error;

static int load(const char *text)
{
    inventory_free(&inventory);
    write_file("hw.cfg", text);
    return inventory_load(&inventory, "hw.cfg", &error);
}

static void assert_boards(const struct board_set *set, const char *expected)
{
    char *text = board_set_text(set, &inventory);
    assert_string_equal(text, expected);
    free(text);
}

static void assert_neighbours(const char *range, const char *expected)
{
    struct board_set own = {0}, neighbours;
    assert_int_equal(board_set_add_range(&own, &inventory, range, &error), 0);
    board_set_find_neighbours(&own, &inventory, &neighbours);
    assert_boards(&neighbours, expected);
}

static void one_entry_describes_a_thousand_boards(void **state)
{
    (void)state;
    assert_int_equal(load(BOARDS("{ name = \"W[0-3]F[1-250]\"; node = \"n2\"; chain = true;"
                                 "  address = \"10.0.[0-3].[1-250]\"; }")),
                     0);
    assert_int_equal(inventory.node_count, 2);
    assert_int_equal(inventory.nodes[1].slots, 4);
    assert_int_equal(inventory.nodes[1].gpus, 2);
    assert_int_equal(inventory.board_count, 1000);
    assert_ptr_equal(inventory_find_board(&inventory, "w2f7"), &inventory.boards[506]);
    assert_string_equal(inventory.boards[506].address, "10.0.2.7");
    assert_int_equal(inventory.boards[506].node, 1);
    assert_null(inventory_find_board(&inventory, "W2F0"));
    assert_neighbours("W0F1,W1F[1-3],W3F250", "W0F2,W0F250,W1F4,W3F249");
    assert_neighbours("W[0-3]F[1-250]", "");
}

static void neighbours_hold_both_ways_and_may_come_later(void **state)
{
    (void)state;
    assert_int_equal(load(BOARDS("{ name = \"hub\"; " ON_N1 "neighbours = [\"a[1-2]\", \"hub\"]; },"
                                 "{ name = \"a[1-3]\"; " ON_N1 "}")),
                     0);
    assert_neighbours("hub", "a1,a2");
    assert_neighbours("a1", "hub");
    assert_neighbours("a3", "");
}

static void a_file_from_windows_reads_the_same(void **state)
{
    (void)state;
    assert_int_equal(load("\xEF\xBB\xBF# Lab\r\n\r\nnodes = ({\r\n\tname: \"n1, n2\"\r\n"
                          "\tslots: 4 })\r\n# no line end"),
                     0);
    assert_int_equal(inventory.node_count, 2);
    assert_string_equal(inventory.nodes[1].entry.name, "n2");
    assert_int_equal(inventory.nodes[1].slots, 4);
}

static void errors_name_file_line_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "1: lists no node"},
        {NODES "\nboards = ({ name = b; });", "3: syntax error"},
        {NODES "@include \"other\"", "2: @include is not supported"},
        {NODES "/* boards", "2: a text or comment is not closed"},
        {"nodes = (\n{ name = \"n\"; });", "2: slots is missing"},
        {"nodes = (\n{ slots = 1; });", "2: name is missing"},
        {"nodes = ({ name = \"n\";\nslots = -1; });", "2: slots must be from 0 to 10000"},
        {"nodes = ({ name = \"n\";\nslots = \"8\"; });", "2: slots must be a whole number"},
        {"nodes = ({ name = \"n\";\nslots = 4294967297; });", "2: the number is too large"},
        {"nodes = ({ name = \"n\";\nslots = 0x100000001; });", "2: the number is too large"},
        {"nodes = ({ name = \"n\";\nslots = 1.122462048309; });",
         "2: slots must be a whole number"},
        {"# old Mac\rnodes\xC2\xA0= ({ name = \"n\";\r\nslots = true; });",
         "3: slots must be a whole number"},
        {"nodes = ({ name = \"n\"; slots = 1; gpus = 2;\ngpu_uuids = \"GPU-1\"; });",
         "2: gpu_uuids needs a single node, and one UUID for each of its 2 GPUs"},
        {BOARDS("{ name = \"b\"; }"), "2: node is missing"},
        {BOARDS("{ name = \"b\";\nnode = \"n3\"; }"), "3: unknown node 'n3'"},
        {BOARDS("{ name = \"b\"; " ON_N1 "\ncolour = 1; }"), "3: unknown setting colour"},
        {BOARDS("{ " ON_N1 "\nname = \"b[3-1]\"; }"), "3: 'b[3-1]': the span 3-1 runs backwards"},
        {BOARDS("{ " ON_N1 "name = \"b:2\"; }"),
         "2: 'b:2': a name has letters, digits and, after the first, _ . and -"},
        {BOARDS("{ " ON_N1 "name = \"-f\"; }"),
         "2: '-f': a name has letters, digits and, after the first, _ . and -"},
        {BOARDS("{ " ON_N1 "name = \"CBM_GPU\"; }"), "2: the name CBM_GPU is reserved"},
        {BOARDS("{ " ON_N1 "name = \"b[1-3]\"; },\n{ " ON_N1 "name = \"B2\"; }"),
         "3: B2 is already in line 2"},
        {BOARDS("{ " ON_N1 "name = \"b[1-3]\";\naddress = \"10.0.0.[1-2]\"; }"),
         "3: 3 boards need as many addresses, not 2"},
        {BOARDS("{ " ON_N1 "name = \"b[1-2]\";\naddress = \"10.0.0.[255-256]\"; }"),
         "3: '10.0.0.256' is no IPv4 or IPv6 address"},
        {BOARDS("{ " ON_N1 "name = \"a\"; address = \"2001:db8::1\"; },\n"
                "{ " ON_N1 "name = \"b\"; address = \"2001:DB8:0::01\"; }"),
         "3: b has the address of a in line 2"},
        {BOARDS("{ " ON_N1 "name = \"a\";\nneighbours = \"z\"; }"), "3: unknown neighbour 'z'"},
        {BOARDS("{ " ON_N1
                "name = \"a\"; },\n{ node = \"n2\"; name = \"b\"; neighbours = \"a\"; }"),
         "3: b and its neighbour a are on two nodes"},
        {BOARDS("{ " ON_N1 "name = \"a[1-20000]\"; },\n{ " ON_N1 "name = \"b\"; }"),
         "3: more than 20000 boards"},
        {BOARDS("{ " ON_N1 "name = \"a[0-1000]\"; neighbours = \"a[1-1000]\"; }"),
         "2: more than 1000000 pairs of neighbours"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char expected[256];
        snprintf(expected, sizeof expected, "hw.cfg:%s", cases[i][1]);
        assert_int_equal(load(cases[i][0]), -1);
        assert_string_equal(error.message, expected);
        assert_int_equal(error.kind, ERROR_CONFIGURATION);
    }
}

static void licence_lists_are_read_as_slurm_reads_them(void **state)
{
    (void)state;
    assert_int_equal(load(BOARDS("{ " ON_N1 "name = \"b[1-5]\"; }")), 0);
    struct board_set set = {0};
    board_set_add_licenses(&set, &inventory, NULL);
    board_set_add_licenses(&set, &inventory, "b5*1;matlab:2,,b1,b2:0,b3@server,b4:4294967296");
    board_set_add_licenses(&set, &inventory, "b1:0,b2:2147483647,b2:2147483647,b2,b2");
    assert_boards(&set, "b1,b5");
    assert_int_equal(license_count("x,cbm_gpu:2,cbm_gpus:7,cbm_gpu", GPU_LICENSE), 3);
    assert_int_equal(license_count("cbm_gpu:4294967295,cbm_gpu", GPU_LICENSE), 0);
    assert_true(license_list_covers("x,g,b1:1,g", "g:2,b1"));
    assert_true(license_list_covers("x|y", ""));
    assert_false(license_list_covers(NULL, "b1"));
    assert_false(license_list_covers("g,b1", "g:2,b1"));
    assert_false(license_list_covers("b1,b1:4294967295", "b1"));
    assert_false(license_list_covers("b1:1|x", "b1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(one_entry_describes_a_thousand_boards),
        scratch_test(neighbours_hold_both_ways_and_may_come_later),
        scratch_test(a_file_from_windows_reads_the_same),
        scratch_test(errors_name_file_line_and_cause),
        scratch_test(licence_lists_are_read_as_slurm_reads_them),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    inventory_free(&inventory);
    return failures;
}
