/* Reads a CSV file of one table, as cbmunpack wrote it or as a script or a spreadsheet did. It has
 * no timeslices without digis, no start times and no end mark, so a cut between two lines cannot be
 * seen. */
#include "common/compute/table_row.h"
#include "common/text.h"
#include "unpacker/formats/csv/csv.h"
#include "unpacker/formats/reader.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

enum {
    /* A smaller number without 0x may be hexadecimal all the same. */
    LOWEST_DECIMAL_ADDRESS = 0x10000000,
};

struct csv_reader {
    struct digi_reader base;
    struct line_reader lines;
    bool is_open;
    char separator;
    size_t table;
    struct text_layout layout;
    size_t column_count, columns[MAX_COLUMNS + 1]; /* of the file, by field; the index comes last */
    uint64_t row[MAX_COLUMNS + 1];                 /* likewise; read, but in no batch yet */
    bool has_row;
    struct table_row cells;
};

static const struct text_field index_field = {
    .name = "timeslice", .column = NO_COLUMN, .type = TYPE_U64};

static int name_line(const struct csv_reader *reader, struct error *error)
{
    return error_prefix(error, "line %s", text_count(reader->lines.line).text);
}

/* Returns 1, or 0 at the end, or -1. */
static int read_line(struct csv_reader *reader, struct span *line, struct error *error)
{
    int found = line_reader_next(&reader->lines, line, error);
    if (found <= 0 || reader->lines.has_line_end || !line_has_content(*line))
        return found;
    error_set(error, ERROR_TRUNCATED, "cut off: it has no line end");
    return error_remedy(error, "copy the file again; if it is whole, end its last line");
}

/* Returns whether exactly one column has that name. */
static bool find_column(const struct table_row *header, const char *name, size_t *column)
{
    int matches = 0;
    for (size_t i = 0; i < header->count && i < MOST_CELLS; i++) {
        if (span_is(header->cells[i], name)) {
            *column = i;
            matches++;
        }
    }
    return matches == 1;
}

/* If the line is a header for the layout, the rows after it are read by it. */
static bool adopt_header(struct csv_reader *reader, const struct text_layout *layout,
                         struct span line)
{
    for (const char *separator = ",;\t| "; *separator; separator++) {
        table_row_take(&reader->cells, line, *separator);
        size_t columns[MAX_COLUMNS + 1] = {0}, found = 0;
        while (found < layout->count &&
               find_column(&reader->cells, layout->fields[found].name, &columns[found]))
            found++;
        if (found < layout->count ||
            !find_column(&reader->cells, index_field.name, &columns[found]))
            continue;
        memcpy(reader->columns, columns, sizeof columns);
        reader->column_count = reader->cells.count;
        reader->separator = *separator;
        return true;
    }
    return false;
}

static bool gives_whole_rows(const struct text_layout *layout, const struct table_spec *spec)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->fields[i].column == NO_COLUMN)
            return false;
    return layout->count == table_column_count(spec);
}

/* Gives the tables with the most fields that the line names. A pulser's is meant only if named. */
static table_set find_fitting_tables(struct csv_reader *reader, const char *named, struct span line)
{
    const struct content *content = &reader->base.content;
    table_set tables = 0;
    size_t most_fields = 0;
    for (size_t table = 0; table < content->table_count; table++) {
        const struct table_spec *spec = &content->tables[table].spec;
        struct text_layout layout;
        text_layout_of(content, table, &layout);
        if (!gives_whole_rows(&layout, spec) || !adopt_header(reader, &layout, line))
            continue;
        if (named && strcasecmp(named, spec->name) == 0)
            return table_bit(table);
        if (layout.count < most_fields ||
            (table > 0 && tables_are_siblings(spec, &content->tables[table - 1].spec)))
            continue;
        tables = (layout.count > most_fields ? 0 : tables) | table_bit(table);
        most_fields = layout.count;
    }
    return tables;
}

/* Returns 1, or 0 if the line is no header, or -1. */
static int choose_table(struct csv_reader *reader, const char *named, struct span line,
                        struct error *error)
{
    struct content_table *known = reader->base.content.tables;
    table_set tables = find_fitting_tables(reader, named, line), others = tables & (tables - 1);
    if (!tables)
        return 0;
    reader->table = table_set_first(tables);
    if (others && !(named && strcmp(named, ANY_TABLE) == 0)) {
        error_set(error, ERROR_USAGE, "its columns fit both %s and %s",
                  known[reader->table].spec.name, known[table_set_first(others)].spec.name);
        return error_remedy(error, "name its detector with --detector");
    }
    /* The widest of them takes the values of all, but must not lend the rows its name. */
    for (table_set left = others; left; left &= left - 1)
        if (table_row_size(&known[table_set_first(left)].spec) >
            table_row_size(&known[reader->table].spec))
            reader->table = table_set_first(left);
    if (others)
        known[reader->table].spec.name = known[reader->table].spec.kind = "rows";
    text_layout_of(&reader->base.content, reader->table, &reader->layout);
    return adopt_header(reader, &reader->layout, line);
}

/* As in 994.0; but 1.000 may be a thousand. */
static bool is_zero_fraction(struct span rest)
{
    if ((*rest.start != '.' && *rest.start != ',') || span_size(rest) == sizeof ".000" - 1)
        return false;
    while (++rest.start < rest.end)
        if (*rest.start != '0')
            return false;
    return true;
}

static unsigned digit_value(char letter)
{
    unsigned decimal = (unsigned)(letter - '0'), high = (unsigned)((letter | ' ') - 'a');
    return decimal < 10 ? decimal : high < 6 ? 10 + high : 16;
}

static bool parse_whole(struct span cell, bool is_address, uint64_t highest, uint64_t *result)
{
    bool is_hex = span_size(cell) > 2 && cell.start[0] == '0' && (cell.start[1] | ' ') == 'x';
    const unsigned base = is_hex ? 16 : 10;
    const char *first = cell.start += is_hex ? 2 : 0;
    uint64_t number = 0;
    for (; cell.start < cell.end && digit_value(*cell.start) < base; cell.start++)
        if (__builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit_value(*cell.start), &number))
            return false;
    *result = number;
    return cell.start > first && (cell.start == cell.end || is_zero_fraction(cell)) &&
           number <= highest && (!is_address || is_hex || number >= LOWEST_DECIMAL_ADDRESS);
}

static bool parse_signed(struct span cell, enum column_type type, uint64_t *bits)
{
    double real = 0;
    if (!cell_read_number(cell, &real) || !isfinite(real))
        return false;
    float single = (float)real;
    if (type == TYPE_I8) {
        if (real < INT8_MIN || real > INT8_MAX || real != (int)real)
            return false;
        *bits = (uint8_t)(int)real;
    } else {
        *bits = type == TYPE_F32 ? item_bits(&single, type, 0) : item_bits(&real, type, 0);
    }
    return true;
}

static uint64_t highest_of(const struct table_spec *spec, const struct text_field *field)
{
    if (field->is_address)
        return UINT32_MAX;
    uint64_t limit = field->column == NO_COLUMN ? 0 : spec->columns[field->column].limit;
    return limit ? limit - 1 : UINT64_MAX >> (64 - 8 * type_size(field->type));
}

static int parse_cell(struct span cell, const struct table_spec *spec,
                      const struct text_field *field, uint64_t *bits, struct error *error)
{
    if (field->letters) {
        const char *letter = span_size(cell) == 1
                                 ? strchr(field->letters, tolower((unsigned char)*cell.start))
                                 : NULL;
        if (!letter || !*letter)
            return error_set(error, ERROR_DAMAGED, "the %s '%s' is none of the letters %s",
                             field->name, cell_show(cell).text, field->letters);
        *bits = (uint64_t)(letter - field->letters);
        return 0;
    }
    if (!type_is_unsigned(field->type))
        return parse_signed(cell, field->type, bits)
                   ? 0
                   : error_set(error, ERROR_DAMAGED, "the %s '%s' is no number in its range",
                               field->name, cell_show(cell).text);
    uint64_t highest = highest_of(spec, field);
    if (parse_whole(cell, field->is_address, highest, bits))
        return 0;
    if (field->is_address)
        return error_set(error, ERROR_DAMAGED,
                         "the address '%s' is not written like 0x10008002 or 268468226",
                         cell_show(cell).text);
    error_set(error, ERROR_DAMAGED, "the %s '%s' is not a plain whole number from 0 to %s",
              field->name, cell_show(cell).text, text_count(highest).text);
    if (field->column == 0)
        return error_remedy(error, "give times in ns since their timeslice, with all digits");
    return -1;
}

/* Returns 1, or 0 for a line without a digi, or -1. */
static int parse_row(struct csv_reader *reader, struct span line, struct error *error)
{
    if (!line_has_content(line))
        return 0;
    table_row_take(&reader->cells, line, reader->separator);
    const struct span *cells = reader->cells.cells;
    size_t count = reader->cells.count;
    if (count == 0)
        return 0;
    if (count > reader->column_count)
        return error_set(error, ERROR_DAMAGED, "it has %zu columns, and the header has %zu", count,
                         reader->column_count);
    const struct text_layout *layout = &reader->layout;
    const struct table_spec *spec = &reader->base.content.tables[reader->table].spec;
    for (size_t turn = 0; turn <= layout->count; turn++) {
        size_t i = turn == 0 ? layout->count : turn - 1;
        const struct text_field *field = turn == 0 ? &index_field : &layout->fields[i];
        if (reader->columns[i] >= count)
            return error_set(error, ERROR_DAMAGED, "the %s is missing", field->name);
        if (parse_cell(cells[reader->columns[i]], spec, field, &reader->row[i], error) < 0)
            return -1;
    }
    return 1;
}

static int read_row(struct csv_reader *reader, struct error *error)
{
    struct span line;
    int found = 0;
    while ((found = read_line(reader, &line, error)) > 0) {
        found = parse_row(reader, line, error);
        /* Files that were joined by cat repeat their header. */
        if (found > 0 || (found < 0 && !adopt_header(reader, &reader->layout, line)))
            break;
    }
    reader->has_row = found > 0;
    if (found < 0 && error->kind == ERROR_FOREIGN) { /* below a good header */
        error->kind = ERROR_DAMAGED;
        error_write_remedy(error, "copy the file again, or make it anew");
    }
    return found < 0 ? name_line(reader, error) : 0;
}

static int read_header(struct csv_reader *reader, const char *table, struct error *error)
{
    struct span line;
    for (size_t passed = 0; passed < CSV_HEADER_WITHIN; passed += span_size(line) + 1) {
        int found = read_line(reader, &line, error);
        if (found < 0)
            return name_line(reader, error);
        if (found == 0)
            break;
        found = choose_table(reader, table, line, error);
        if (found != 0)
            return found;
    }
    return error_set(error, ERROR_FOREIGN,
                     "not a digi file: no header names each of the columns " CSV_HEADER " once");
}

static int start(struct digi_reader *base, const char *table, struct error *error)
{
    struct csv_reader *reader = (struct csv_reader *)base;
    base->caveat = "lines (CSV has no end mark)";
    if (line_reader_open(&reader->lines, base->path, NULL, error) < 0)
        return -1;
    reader->is_open = true;
    if (read_header(reader, table, error) < 0)
        return -1;
    base->content.tables[reader->table].is_stored = true;
    return read_row(reader, error);
}

static int add_row(struct csv_reader *reader, struct table *table, struct error *error)
{
    for (size_t i = 0; i < reader->layout.count; i++) {
        const struct text_field *field = &reader->layout.fields[i];
        uint64_t bits = reader->row[i];
        if (field->is_address) {
            int number =
                content_number_address(&reader->base.content, reader->table, (uint32_t)bits, error);
            if (number < 0)
                return name_line(reader, error);
            bits = (uint64_t)number;
        }
        set_item_bits(table->columns[field->column], field->type, table->rows, bits);
    }
    table->rows++;
    return 0;
}

static int next(struct digi_reader *base, struct batch *batch, struct error *error)
{
    struct csv_reader *reader = (struct csv_reader *)base;
    struct table *table = &batch->tables[reader->table];
    if (!reader->has_row)
        return 0;
    if (table_reserve(table, BATCH_ROWS, error) < 0)
        return -1;
    const uint64_t *index = &reader->row[reader->layout.count];
    const enum column_type time_type = table->spec->columns[0].type;
    const uint64_t *time_bits = reader->row;
    while (reader->layout.fields[time_bits - reader->row].column != 0)
        time_bits++;
    const bool must_rise = table->spec->is_time_ordered && !base->takes_any_order;
    batch->timeslice_index = *index;
    batch->timeslice_start = 0;
    do {
        uint64_t time = time_order(time_type, *time_bits);
        if (add_row(reader, table, error) < 0 || read_row(reader, error) < 0)
            return -1;
        /* Indices may repeat, and then only the time shows that a new timeslice has begun. */
        batch->ends_timeslice = !reader->has_row || *index != batch->timeslice_index ||
                                (must_rise && time_order(time_type, *time_bits) < time);
    } while (!batch->ends_timeslice && table->rows < BATCH_ROWS);
    base->rows[reader->table] += table->rows;
    return 1;
}

static void release(struct digi_reader *base)
{
    struct csv_reader *reader = (struct csv_reader *)base;
    if (reader->is_open)
        line_reader_close(&reader->lines);
}

const struct reader_methods csv_reader_methods = {sizeof(struct csv_reader), start, next, release,
                                                  NULL};
