/* Walks the lists of tables and formats: what a format keeps of any table comes back unchanged. */
#include "tests/unit/common/support/testing.h"
#include "unpacker/formats/reader.h"
#include "unpacker/formats/writer.h"
#include "unpacker/tools/diff/diff.h"
#include "unpacker/tools/merge/merge.h"

enum {
    ADDRESSES = 13,
    TIMESLICES = 3,
    WRITTEN_AT_ONCE = 40000
};

static struct error error;

/* The first timeslice is short, the second empty, and the third longer than a batch for one table
 * in three. */
static size_t rows_of(size_t table, size_t timeslice)
{
    return timeslice == 0 ? 5 + table : timeslice == 1 ? 0 : table % 3 == 0 ? BATCH_ROWS + 9 : 2000;
}

/* A value is known by its place alone. */
static uint64_t value_at(const struct table_spec *spec, size_t column, size_t row)
{
    const struct column_spec *own = &spec->columns[column];
    uint64_t number = column == 0 ? row : row * 7 + column;
    if (own->role != ROLE_VALUE)
        return own->role == ROLE_ADDRESS ? number % ADDRESSES : number % 3;
    float single = (float)number / 3;
    double real = (double)number / 3 - 10;
    if (own->type == TYPE_F32 || own->type == TYPE_F64)
        return own->type == TYPE_F32 ? item_bits(&single, TYPE_F32, 0)
                                     : item_bits(&real, TYPE_F64, 0);
    return (own->limit ? number % own->limit : number) &
           UINT64_MAX >> (64 - 8 * type_size(own->type));
}

static uint32_t address_of(size_t number)
{
    return 0x10000002 + (uint32_t)number * 0x400;
}

/* The events get a range in the first table. */
static void make_content(struct content *content, table_set stored)
{
    uint32_t addresses[ADDRESSES];
    for (size_t i = 0; i < ADDRESSES; i++)
        addresses[i] = address_of(i);
    content_add_known_tables(content);
    content->description = json_pack("{ss}", "rules", "plain");
    content_add_range(content, (size_t)content_find(content, "events"), 0);
    for (size_t table = 0; table < content->table_count; table++) {
        content->tables[table].is_stored = stored & table_bit(table);
        if (table_column_of_role(&content->tables[table].spec, ROLE_ADDRESS) >= 0)
            assert_int_equal(content_set_addresses(content, table, addresses, ADDRESSES, &error),
                             0);
    }
}

static void pass(struct sink *sink, struct batch *batch)
{
    if (sink_place(sink, batch, &error) < 0 || sink_encode(sink, batch, &error) < 0 ||
        sink_write(sink, batch, &error) < 0)
        fail_msg("%s", error.message);
}

static void write_table(struct digi_writer *writer, struct batch *batch, size_t number, size_t rows)
{
    struct table *table = &batch->tables[number];
    for (size_t done = 0; done < rows; done += table->rows) {
        batch_clear(batch, writer->options.content);
        assert_int_equal(table_reserve(table, WRITTEN_AT_ONCE, &error), 0);
        table->rows = rows - done < WRITTEN_AT_ONCE ? rows - done : WRITTEN_AT_ONCE;
        for (size_t i = 0; *table->spec->columns[i].name; i++)
            for (size_t row = 0; row < table->rows; row++)
                set_item_bits(table->columns[i], table->spec->columns[i].type, row,
                              value_at(table->spec, i, done + row));
        pass(&writer->sink, batch);
    }
}

/* Returns the tables that the format has kept. */
static table_set write_tables(const char *path, bool compress, table_set stored)
{
    struct content content = {0};
    struct batch batch = {0};
    uint64_t size = 0;
    make_content(&content, stored);
    struct digi_writer *writer = digi_writer_open(
        &(struct writer_options){.path = path, .compress = compress, .content = &content}, &error);
    assert_non_null(writer);
    for (size_t timeslice = 0; timeslice < TIMESLICES; timeslice++) {
        batch.timeslice_index = timeslice;
        batch.ends_timeslice = false;
        for (size_t table = 0; table < content.table_count; table++)
            if (content.tables[table].is_stored)
                write_table(writer, &batch, table, rows_of(table, timeslice));
        batch_clear(&batch, &content);
        batch.ends_timeslice = true;
        pass(&writer->sink, &batch);
    }
    assert_int_equal(digi_writer_commit(writer, NULL, false, &size, &error), 0);
    table_set kept = writer->kept;
    digi_writer_close(writer);
    batch_free(&batch);
    content_free(&content);
    return kept;
}

static void check_rows(const struct digi_reader *reader, size_t number, const struct table *table,
                       size_t first)
{
    for (size_t i = 0; table->rows > 0 && *table->spec->columns[i].name; i++) {
        bool is_address = table->spec->columns[i].role == ROLE_ADDRESS;
        for (size_t row = 0; row < table->rows; row++) {
            uint64_t found = table_bits(table, i, row),
                     expected = value_at(table->spec, i, first + row);
            if (is_address
                    ? content_addresses(&reader->content, number)[found] != address_of(expected)
                    : found != expected)
                fail_msg("%s: %s of %s differs in row %zu", reader->path,
                         table->spec->columns[i].name, table->spec->name, first + row);
        }
    }
}

static void check_tables(const char *path, const char *name, table_set kept)
{
    struct digi_reader *reader = digi_reader_open_as(path, name, &error);
    if (!reader) {
        fail_msg("%s", error.message);
        return;
    }
    struct batch batch = {0};
    size_t done[TIMESLICES][MAX_TABLES] = {0};
    int status = 0;
    while ((status = digi_reader_next(reader, &batch, &error)) > 0)
        for (size_t table = 0; table < reader->content.table_count; table++) {
            check_rows(reader, table, &batch.tables[table], done[batch.timeslice_index][table]);
            done[batch.timeslice_index][table] += batch.tables[table].rows;
        }
    if (status < 0)
        fail_msg("%s", error.message);
    assert_int_equal(digi_reader_present(reader), kept);
    for (size_t timeslice = 0; timeslice < TIMESLICES; timeslice++)
        for (size_t table = 0; table < MAX_TABLES; table++)
            assert_int_equal(done[timeslice][table],
                             kept & table_bit(table) ? rows_of(table, timeslice) : 0);
    batch_free(&batch);
    digi_reader_close(reader);
}

static void hdf5_keeps_every_table(void **state)
{
    (void)state;
    for (int compress = 0; compress < 2; compress++)
        check_tables("a.h5", NULL, write_tables("a.h5", compress, ALL_TABLES));
}

static void csv_keeps_any_one_table_but_events(void **state)
{
    (void)state;
    struct content content = {0};
    content_add_known_tables(&content);
    for (size_t table = 0; table < content.table_count; table++)
        if ((int)table != content_find(&content, "events"))
            check_tables("a.csv", content.tables[table].spec.name,
                         write_tables("a.csv", false, table_bit(table)));
    content_free(&content);
}

static void merge_keeps_every_table_and_diff_compares_it(void **state)
{
    (void)state;
    table_set kept = write_tables("a.h5", false, ALL_TABLES);
    struct merge_report merged;
    if (merge_files(&(struct merge_options){.inputs = (const char *[]){"a.h5"},
                                            .input_count = 1,
                                            .output = "b.h5"},
                    &merged, &error) < 0)
        fail_msg("%s", error.message);
    check_tables("b.h5", NULL, kept);
    struct diff_report *report =
        diff_files(&(struct diff_options){.paths = {"a.h5", "b.h5"}}, &error);
    assert_non_null(report);
    assert_int_equal(report->compared, kept);
    for (size_t table = 0; table < report->numbering.table_count; table++) {
        assert_int_equal(report->sides[1].tables[table].total.rows,
                         rows_of(table, 0) + rows_of(table, 2));
        assert_int_equal(report->sides[1].tables[table].total.lone, 0);
    }
    diff_report_free(report);
}

static void rra_keeps_the_times_and_sizes_of_events(void **state)
{
    (void)state;
    struct content content = {0};
    content_add_known_tables(&content);
    size_t events = (size_t)content_find(&content, "events");
    table_set stored = table_bit(0) | table_bit(events);
    content_free(&content);
    write_tables("a.h5", false, stored);
    assert_int_equal(write_tables("a.rra", true, stored), stored);
    struct diff_report *report =
        diff_files(&(struct diff_options){.paths = {"a.h5", "a.rra"}}, &error);
    assert_non_null(report);
    assert_int_equal(report->compared, stored);
    for (int side = 0; side < SIDES; side++) {
        const struct table_findings *tables = report->sides[side].tables;
        assert_int_equal(tables[events].total.rows, rows_of(events, 0) + rows_of(events, 2));
        assert_int_equal(tables[events].total.lone + tables[0].total.lone, 0);
    }
    diff_report_free(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(hdf5_keeps_every_table),
        scratch_test(csv_keeps_any_one_table_but_events),
        scratch_test(merge_keeps_every_table_and_diff_compares_it),
        scratch_test(rra_keeps_the_times_and_sizes_of_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
