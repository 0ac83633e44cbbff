/* Reads a CSV file of digis, as cbmunpack wrote it or as a script or a spreadsheet did. It has no
 * timeslices without digis, no start times and no end mark, so a cut between two lines cannot be
 * seen. */
#include "common/compute/table_row.h"
#include "common/text.h"
#include "unpacker/formats/csv/csv.h"
#include "unpacker/formats/reader.h"

enum field {
    TIMESLICE,
    TIME,
    ADDRESS,
    CHANNEL,
    ADC,
    FIELDS
};

static const struct {
    const char *name;
    uint64_t highest;
} fields[FIELDS] = {{"timeslice", UINT64_MAX},
                    {"time", TIME_LIMIT - 1},
                    {"address", UINT32_MAX},
                    {"channel", MODULE_CHANNELS - 1},
                    {"adc", ADC_VALUES - 1}};

enum {
    /* A smaller number without 0x may be hexadecimal all the same. */
    LOWEST_DECIMAL_ADDRESS = 0x10000000,
};

struct csv_reader {
    struct digi_reader base;
    struct line_reader lines;
    bool is_open;
    char separator;
    size_t column_count, columns[FIELDS];
    uint64_t row[FIELDS]; /* read, but in no batch yet */
    bool has_row;
    struct module_table modules;
    struct table_row cells;
};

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

/* If the line is a header, the rows after it are read by it. */
static bool adopt_header(struct csv_reader *reader, struct span line)
{
    for (const char *separator = ",;\t| "; *separator; separator++) {
        table_row_take(&reader->cells, line, *separator);
        size_t columns[FIELDS], found = 0;
        while (found < FIELDS && find_column(&reader->cells, fields[found].name, &columns[found]))
            found++;
        if (found < FIELDS)
            continue;
        memcpy(reader->columns, columns, sizeof columns);
        reader->column_count = reader->cells.count;
        reader->separator = *separator;
        return true;
    }
    return false;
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

static bool parse_number(struct span cell, enum field field, uint64_t *result)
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
           number <= fields[field].highest &&
           (field != ADDRESS || is_hex || number >= LOWEST_DECIMAL_ADDRESS);
}

static int refuse_cell(struct span cell, enum field field, struct error *error)
{
    if (field == ADDRESS)
        return error_set(error, ERROR_DAMAGED,
                         "the address '%s' is not written like 0x10008002 or 268468226",
                         cell_show(cell).text);
    error_set(error, ERROR_DAMAGED, "the %s '%s' is not a plain whole number from 0 to %s",
              fields[field].name, cell_show(cell).text, text_count(fields[field].highest).text);
    if (field == TIME)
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
    for (enum field field = 0; field < FIELDS; field++) {
        size_t column = reader->columns[field];
        if (column >= count)
            return error_set(error, ERROR_DAMAGED, "the %s is missing", fields[field].name);
        if (!parse_number(cells[column], field, &reader->row[field]))
            return refuse_cell(cells[column], field, error);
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
        if (found > 0 || (found < 0 && !adopt_header(reader, line)))
            break;
    }
    reader->has_row = found > 0;
    if (found < 0 && error->kind == ERROR_FOREIGN) { /* below a good header */
        error->kind = ERROR_DAMAGED;
        error_write_remedy(error, "copy the file again, or make it anew");
    }
    return found < 0 ? name_line(reader, error) : 0;
}

static int read_header(struct csv_reader *reader, struct error *error)
{
    struct span line;
    for (size_t passed = 0; passed < CSV_HEADER_WITHIN; passed += span_size(line) + 1) {
        int found = read_line(reader, &line, error);
        if (found < 0)
            return name_line(reader, error);
        if (found == 0)
            break;
        if (adopt_header(reader, line))
            return 0;
    }
    return error_set(error, ERROR_FOREIGN,
                     "not a digi file: no header names each of the columns " CSV_HEADER " once");
}

static int start(struct digi_reader *base, struct error *error)
{
    struct csv_reader *reader = (struct csv_reader *)base;
    base->caveat = "lines (CSV has no end mark)";
    if (line_reader_open(&reader->lines, base->path, NULL, error) < 0)
        return -1;
    reader->is_open = true;
    return read_header(reader, error) < 0 ? -1 : read_row(reader, error);
}

static int add_digi(struct csv_reader *reader, struct digis *digis, struct error *error)
{
    int module = module_table_number(&reader->modules, (uint32_t)reader->row[ADDRESS], error);
    if (module < 0)
        return name_line(reader, error);
    digis->time[digis->count] = (uint32_t)reader->row[TIME];
    digis->module[digis->count] = (uint16_t)module;
    digis->channel[digis->count] = (uint16_t)reader->row[CHANNEL];
    digis->adc[digis->count++] = (uint8_t)reader->row[ADC];
    return 0;
}

static int next(struct digi_reader *base, struct batch *batch, struct error *error)
{
    struct csv_reader *reader = (struct csv_reader *)base;
    if (!reader->has_row)
        return 0;
    if (digis_reserve(&batch->digis, BATCH_DIGIS, error) < 0)
        return -1;
    batch->timeslice_index = reader->row[TIMESLICE];
    batch->timeslice_start = 0;
    do {
        uint64_t time = reader->row[TIME];
        if (add_digi(reader, &batch->digis, error) < 0 || read_row(reader, error) < 0)
            return -1;
        /* Indices may repeat, and then only the time shows that a new timeslice has begun. */
        batch->ends_timeslice = !reader->has_row ||
                                (reader->row[TIME] < time && !base->takes_any_order) ||
                                reader->row[TIMESLICE] != batch->timeslice_index;
    } while (!batch->ends_timeslice && batch->digis.count < BATCH_DIGIS);
    return digi_reader_show_modules(base, &reader->modules, error) < 0 ? -1 : 1;
}

static void release(struct digi_reader *base)
{
    struct csv_reader *reader = (struct csv_reader *)base;
    if (reader->is_open)
        line_reader_close(&reader->lines);
}

const struct reader_format csv_reader_format = {
    "csv", sizeof(struct csv_reader), start, next, release, NULL};
