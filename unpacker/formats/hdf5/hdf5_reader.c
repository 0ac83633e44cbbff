#include "unpacker/detectors/sts/rules/cabling.h"
#include "unpacker/formats/description.h"
#include "unpacker/formats/hdf5/hdf5_attributes.h"
#include "unpacker/formats/hdf5/hdf5_column.h"
#include "unpacker/formats/hdf5/hdf5_layout.h"
#include "unpacker/formats/hdf5/hdf5_metadata.h"
#include "unpacker/formats/reader.h"

#include <string.h>

enum {
    CHUNK_CACHE_BYTES = MAX_CHUNK_ROWS * sizeof(uint32_t)
};

struct hdf5_reader {
    struct digi_reader base;
    struct hdf5_file file;
    union table_cell timeslice[TIMESLICE_COLUMNS]; /* the current row */
    bool is_inside;                                /* of that timeslice */
    struct {
        uint64_t first, next, end; /* the rows of that timeslice */
    } streams[STREAM_KINDS];
    uint64_t timeslices_done;
};

static int damaged(const char *path, const char *fault, struct error *error)
{
    error_set(error, ERROR_DAMAGED, "damaged: %s %s", path, fault);
    return error_remedy(error, "copy the file again, or unpack its archive again");
}

static int unreadable(const char *path, struct error *error)
{
    return damaged(path, "is missing or unreadable", error);
}

static int check_intact(struct column *column, struct error *error)
{
    return column_is_intact(column) ? 0
                                    : damaged(column->path, "does not match its checksum", error);
}

static int read_description(struct hdf5_reader *reader, struct error *error)
{
    hid_t file = reader->file.id;
    uint64_t version = 0;
    if (H5Aexists(file, "format_version") == 0)
        return error_set(error, ERROR_FOREIGN, "not a digi file, but some other HDF5 file");
    if (attribute_read_number(file, "format_version", &version) == 0 &&
        version > HDF5_FORMAT_VERSION)
        return digi_reader_refuse_version(version, HDF5_FORMAT_VERSION, error);
    reader->base.description = attributes_read(file);
    if (version == 0 || !json_is_object(reader->base.description))
        return unreadable("an attribute of /", error);
    reader->base.maker =
        json_object_get(reader->base.description, MERGED_FROM) ? MADE_BY_MERGE : MADE_BY_UNPACK;
    reader->base.settings = description_settings(reader->base.description);
    reader->base.has_pulser = reader->file.has_pulser =
        description_has_pulser(reader->base.description);
    reader->base.has_events = reader->file.has_events =
        description_has_events(reader->base.description);
    return 0;
}

static int read_addresses(struct hdf5_reader *reader, struct column *column, struct error *error)
{
    struct buffer *addresses = &reader->base.addresses;
    if (column_open(column, reader->file.id, MODULE_ADDRESSES) < 0 || column->type != ITEM_U32 ||
        column->rows > MAX_MODULES)
        return unreadable(MODULE_ADDRESSES, error);
    reader->base.module_count = reader->file.module_count = column->rows;
    if (buffer_reserve(addresses, column->rows * sizeof(uint32_t), error) < 0)
        return -1;
    if (column_read(column, addresses->data, column->rows) < 0)
        return unreadable(MODULE_ADDRESSES, error);
    return check_intact(column, error);
}

static int open_groups(struct hdf5_reader *reader, struct error *error)
{
    const char *path = NULL;
    for (enum group_kind kind = 0; kind < GROUP_KINDS; kind++)
        if (group_exists(&reader->file, kind) && group_open(&reader->file, kind, &path) < 0)
            return unreadable(path, error);
    return 0;
}

static int start(struct digi_reader *base, struct error *error)
{
    struct hdf5_reader *reader = (struct hdf5_reader *)base;
    hdf5_enter();
    hid_t access = hdf5_file_access(CHUNK_CACHE_BYTES);
    reader->file.id = H5Fopen(base->path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    if (reader->file.id < 0)
        return damaged("the file", "is cut off or unfinished, or its HDF5 header is broken", error);
    struct column addresses = {0};
    int status =
        read_description(reader, error) < 0 ? -1 : read_addresses(reader, &addresses, error);
    column_close(&addresses);
    return status < 0 ? -1 : open_groups(reader, error);
}

static herr_t check_member(hid_t group, const char *name, const H5L_info_t *info, void *unused)
{
    (void)info;
    (void)unused;
    struct column column;
    bool intact = column_open(&column, group, name) == 0 && column_is_intact(&column);
    column_close(&column);
    return intact ? 0 : -1;
}

static int check_at_end(struct hdf5_reader *reader, struct error *error)
{
    static const char *const small_groups[] = {"/cabling", "/links"};
    struct group *groups = reader->file.groups;
    union table_cell row[MOST_COLUMNS];
    const char *path = NULL;
    for (int kind = 0; kind < STREAM_KINDS; kind++)
        if (reader->streams[kind].end != groups[kind].columns[0].rows)
            return damaged(groups[kind].columns[0].path, "has rows that belong to no timeslice",
                           error);
    for (int kind = GROUP_RANGES; kind < GROUP_KINDS; kind++)
        if (group_peek_row(&groups[kind], row, &path) != 0)
            return damaged(groups[kind].columns[0].path, "has rows that belong to no timeslice",
                           error);
    for (int kind = reader->base.skips_digis ? GROUP_PULSER : 0; kind < GROUP_KINDS; kind++)
        for (int i = 0; i < groups[kind].column_count; i++)
            if (check_intact(&groups[kind].columns[i], error) < 0)
                return -1;
    /* In any other order HDF5 1.10 crashes on a damaged list of members. */
    for (size_t i = 0; i < sizeof small_groups / sizeof *small_groups; i++)
        if (H5Literate_by_name(reader->file.id, small_groups[i], H5_INDEX_NAME, H5_ITER_NATIVE,
                               NULL, check_member, NULL, H5P_DEFAULT) < 0)
            return damaged(small_groups[i], "does not match its checksums", error);
    return 0;
}

static int enter_range(struct hdf5_reader *reader, int kind, struct error *error)
{
    struct group *ranges = &reader->file.groups[GROUP_RANGES + kind];
    uint64_t first = reader->streams[kind].end, rows = reader->file.groups[kind].columns[0].rows;
    union table_cell range[MOST_COLUMNS];
    const char *path = ranges->columns[0].path;
    if (group_peek_row(ranges, range, &path) <= 0)
        return unreadable(path, error);
    group_take_row(ranges);
    if (range[RANGE_FIRST].number != first || range[RANGE_COUNT].number > rows - first)
        return damaged("/timeslices",
                       kind == STREAM_MAIN ? "does not fit /digis" : "does not fit /pulser", error);
    reader->streams[kind].first = reader->streams[kind].next = first;
    reader->streams[kind].end = first + range[RANGE_COUNT].number;
    return 0;
}

/* Returns 1, or 0 after the last one, or -1. */
static int enter_timeslice(struct hdf5_reader *reader, struct error *error)
{
    struct group *groups = reader->file.groups;
    const char *path = NULL;
    int found = group_peek_row(&groups[GROUP_TIMESLICES], reader->timeslice, &path);
    if (found <= 0)
        return found < 0 ? unreadable(path, error) : check_at_end(reader, error);
    group_take_row(&groups[GROUP_TIMESLICES]);
    if (enter_range(reader, STREAM_MAIN, error) < 0 ||
        (reader->file.has_pulser && enter_range(reader, STREAM_PULSER, error) < 0))
        return -1;
    if (reader->base.skips_digis)
        reader->streams[STREAM_MAIN].next = reader->streams[STREAM_MAIN].end;
    return 1;
}

/* The checksums come only at the end, and callers use these values as indices before that. */
static int check_values(const struct hdf5_reader *reader, const struct column *columns,
                        const struct digis *digis, struct error *error)
{
    uint32_t times = 0, channels = 0, adcs = 0, modules = 0;
#pragma omp simd reduction(| : times, channels, adcs, modules)
    for (size_t i = 0; i < digis->count; i++) {
        times |= digis->time[i] >= TIME_LIMIT;
        channels |= digis->channel[i] >= MODULE_CHANNELS;
        adcs |= digis->adc[i] >= ADC_VALUES;
        modules |= digis->module[i] >= (uint32_t)reader->base.module_count;
    }
    const bool is_wrong[DIGI_COLUMNS] = {times, channels, adcs, modules};
    for (int i = 0; i < DIGI_COLUMNS; i++)
        if (is_wrong[i])
            return damaged(columns[i].path, "has a value out of range", error);
    return 0;
}

/* Returns 1 if the timeslice has more digis than the batch takes. */
static int read_digis(struct hdf5_reader *reader, int kind, struct digis *digis,
                      struct error *error)
{
    struct column *columns = reader->file.groups[kind].columns;
    uint64_t left = reader->streams[kind].end - reader->streams[kind].next;
    size_t count = left < BATCH_DIGIS ? left : BATCH_DIGIS;
    reader->streams[kind].next += count;
    if (digis_reserve(digis, count, error) < 0)
        return -1;
    void *const items[DIGI_COLUMNS] = {digis->time, digis->channel, digis->adc, digis->module};
    for (int i = 0; i < DIGI_COLUMNS; i++)
        if (column_read(&columns[i], items[i], count) < 0)
            return unreadable(columns[i].path, error);
    if (columns[DIGI_MODULE].type == ITEM_U8)
        for (size_t i = count; i-- > 0;)
            digis->module[i] = ((const uint8_t *)digis->module)[i];
    digis->count = count;
    return check_values(reader, columns, digis, error) < 0 ? -1 : count < left;
}

/* Returns 1 if the timeslice has more events than the batch takes. */
static int read_events(struct hdf5_reader *reader, struct events *events, struct error *error)
{
    struct group *group = &reader->file.groups[GROUP_EVENTS];
    uint64_t rows = reader->streams[STREAM_MAIN].end - reader->streams[STREAM_MAIN].first;
    union table_cell row[MOST_COLUMNS];
    const char *path = NULL;
    for (int found = 0; (found = group_peek_row(group, row, &path)); group_take_row(group)) {
        if (found < 0)
            return unreadable(path, error);
        if (row[EVENT_TIMESLICE].number != reader->timeslices_done)
            break;
        if (events->count == BATCH_DIGIS)
            return 1;
        uint64_t first = row[EVENT_FIRST].number - reader->streams[STREAM_MAIN].first;
        double time = row[EVENT_TIME].real;
        if (first > rows || row[EVENT_COUNT].number > rows - first ||
            !(time >= 0 && time < (double)TIME_LIMIT))
            return damaged("/events", "does not fit /timeslices", error);
        struct event event = {(uint32_t)(2 * time), (uint32_t)first,
                              (uint32_t)row[EVENT_COUNT].number};
        if (events_add(events, event, error) < 0)
            return -1;
    }
    return 0;
}

static int next(struct digi_reader *base, struct batch *batch, struct error *error)
{
    struct hdf5_reader *reader = (struct hdf5_reader *)base;
    const union table_cell *timeslice = reader->timeslice;
    hdf5_enter();
    int found = reader->is_inside ? 1 : enter_timeslice(reader, error);
    if (found <= 0)
        return found;
    int has_more = 0;
    for (int kind = 0; kind < (base->has_pulser ? STREAM_KINDS : 1) && has_more >= 0; kind++) {
        int status = read_digis(reader, kind, BATCH_STREAM(batch, kind), error);
        has_more = status ? status : has_more;
    }
    if (has_more == 0)
        has_more = read_events(reader, &batch->events, error);
    if (has_more < 0)
        return -1;
    batch->timeslice_index = timeslice[TIMESLICE_INDEX].number;
    batch->timeslice_start = timeslice[TIMESLICE_START].number;
    batch->ends_timeslice = !has_more;
    reader->is_inside = has_more;
    reader->timeslices_done += !has_more;
    return 1;
}

static int links(struct digi_reader *base, struct link_tables *tables, struct error *error)
{
    hdf5_enter();
    if (metadata_read_links(((struct hdf5_reader *)base)->file.id, base->module_count, tables) < 0)
        return unreadable("/cabling or /links", error);
    return 0;
}

static void release(struct digi_reader *base)
{
    struct hdf5_reader *reader = (struct hdf5_reader *)base;
    hdf5_file_close(&reader->file);
}

const struct reader_format hdf5_reader_format = {
    "hdf5", sizeof(struct hdf5_reader), start, next, release, links};
