/* Reads back a CSV file as cbmunpack wrote it. It has no timeslices without digis, no start times
 * and no end mark, so a cut between two lines cannot be seen. */
#include "common/text.h"
#include "unpacker/digifile/csv.h"
#include "unpacker/digifile/reader.h"
#include "unpacker/rules/cabling.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum field {
    TIMESLICE,
    TIME,
    ADDRESS,
    CHANNEL,
    ADC,
    FIELDS
};

struct csv_reader {
    struct digi_reader base;
    FILE *file;
    uint64_t line_number;
    uint64_t row[FIELDS]; /* read, but in no batch yet */
    bool has_row;
};

static int bad_line(const struct csv_reader *reader, enum error_kind kind, const char *fault,
                    struct error *error)
{
    return error_set(error, kind, "line %s %s", text_count(reader->line_number).text, fault);
}

/* Returns 1, or 0 at the end, or -1. */
static int read_line(struct csv_reader *reader, char *line, int size, struct error *error)
{
    reader->line_number++;
    if (!fgets(line, size, reader->file))
        return ferror(reader->file) ? error_errno(error, ERROR_READ, "cannot read") : 0;
    if (text_ends_with(line, "\r\n"))
        return bad_line(reader, ERROR_DAMAGED,
                        "has a Windows line end: another program has saved this file", error);
    if (feof(reader->file))
        return bad_line(reader, ERROR_TRUNCATED, "is cut off", error);
    return 1;
}

static int read_row(struct csv_reader *reader, struct error *error)
{
    static const uint64_t highest[FIELDS] = {UINT64_MAX, TIME_LIMIT - 1, UINT32_MAX,
                                             MODULE_CHANNELS - 1, ADC_VALUES - 1};
    char line[128], *end = line;
    int found = read_line(reader, line, sizeof line, error);
    reader->has_row = found > 0;
    for (int field = 0; found > 0 && field < FIELDS; field++, end++) {
        const char *text = end;
        errno = 0;
        reader->row[field] = strtoull(text, &end, field == ADDRESS ? 16 : 10);
        if (!isdigit((unsigned char)*text) || errno || reader->row[field] > highest[field] ||
            *end != (field == ADC ? '\n' : ','))
            return bad_line(reader, ERROR_DAMAGED, "is not a digi as " CSV_HEADER, error);
    }
    return found;
}

static int start(struct digi_reader *base, struct error *error)
{
    struct csv_reader *reader = (struct csv_reader *)base;
    char line[128];
    base->caveat = "lines (CSV has no end mark)";
    reader->file = fopen(base->path, "re");
    if (!reader->file)
        return error_errno(error, ERROR_MISSING_INPUT, "cannot open");
    int found = read_line(reader, line, sizeof line, error);
    if (found < 0)
        return -1;
    if (found == 0 || strcmp(line, CSV_HEADER "\n") != 0)
        return bad_line(reader, ERROR_FOREIGN, "is not " CSV_HEADER, error);
    if (buffer_reserve(&base->addresses, MAX_MODULES * sizeof(uint32_t), error) < 0)
        return -1;
    return read_row(reader, error) < 0 ? -1 : 0;
}

static int add_digi(struct csv_reader *reader, struct digis *digis, struct error *error)
{
    uint32_t *addresses = reader->base.addresses.data;
    size_t module = 0;
    while (module < reader->base.module_count && addresses[module] != reader->row[ADDRESS])
        module++;
    if (module == MAX_MODULES)
        return bad_line(reader, ERROR_TOO_LARGE, "has one module address too many", error);
    if (module == reader->base.module_count)
        addresses[reader->base.module_count++] = (uint32_t)reader->row[ADDRESS];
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
        batch->ends_timeslice = !reader->has_row || reader->row[TIME] < time ||
                                reader->row[TIMESLICE] != batch->timeslice_index;
    } while (!batch->ends_timeslice && batch->digis.count < BATCH_DIGIS);
    return 1;
}

static void release(struct digi_reader *base)
{
    FILE *file = ((struct csv_reader *)base)->file;
    if (file)
        fclose(file);
}

const struct reader_format csv_reader_format = {"csv", sizeof(struct csv_reader), start, next,
                                                release};
