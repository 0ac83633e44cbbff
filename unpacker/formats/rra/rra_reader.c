/* Reads the STS digis of an .rra file, CbmRoot's or ours, and skips the digis of other systems.
 * Without zstd the format has no checksum, and no mark at its end. */
#include "common/text.h"
#include "unpacker/formats/description.h"
#include "unpacker/formats/module_table.h"
#include "unpacker/formats/reader.h"
#include "unpacker/formats/rra/rra_layout.h"
#include "unpacker/source/records.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    PIECE_DIGIS = 1 << 14, /* read at once; they stay in the cache */
    ZSTD_CHECKSUM_BIT = 1 << 2,
};

struct rra_reader {
    struct digi_reader base;
    struct stream stream;
    struct rra_classes classes;
    uint64_t records; /* whole ones so far */
    bool is_inside;   /* of the next; then the following describe it */
    uint64_t index, start, digis_left;
    uint32_t last_time;
    struct module_table modules;
    struct rra_digi piece[PIECE_DIGIS];
};

static int name_place(const struct rra_reader *reader, const char *section, struct error *error)
{
    struct short_text byte = text_count(stream_bytes_used(&reader->stream));
    if (error->kind == ERROR_TRUNCATED) {
        error_set(error, ERROR_TRUNCATED, "cut off in %s, at byte %s", section, byte.text);
        return error_remedy(error, "copy the file again, or unpack its archive again");
    }
    if (error->kind != ERROR_DAMAGED)
        return error_prefix(error, "in %s, at byte %s", section, byte.text);
    error_prefix(error, "damaged in %s, at byte %s", section, byte.text);
    return error_remedy(error, "copy the file again; if it is whole and from a later CbmRoot, use "
                               "a newer cbmunpack");
}

/* Cuts the settings off the name of the user. */
static int take_settings(struct digi_reader *base, char *user, struct error *error)
{
    char *mark = strstr(user, RRA_SETTINGS_MARK);
    if (!mark)
        return 0;
    json_t *stored = json_loads(mark + strlen(RRA_SETTINGS_MARK), 0, NULL);
    json_int_t version = json_integer_value(json_object_get(stored, "format_version"));
    base->settings = description_settings(stored);
    base->maker = json_object_get(stored, "merged") ? MADE_BY_MERGE : MADE_BY_UNPACK;
    json_decref(stored);
    *mark = '\0';
    if (version > RRA_SETTINGS_VERSION)
        return digi_reader_refuse_version((uint64_t)version, RRA_SETTINGS_VERSION, error);
    return base->settings || version > 0
               ? 0
               : error_set(error, ERROR_DAMAGED, "the settings are unreadable");
}

static int read_start(struct rra_reader *reader, struct error *error)
{
    struct stream *stream = &reader->stream;
    struct archive_header header = {0};
    if (read_header(stream, &header, error) < 0 ||
        take_settings(&reader->base, header.user, error) < 0)
        return -1;
    reader->base.header = header_to_json(&header);
    if (!header.compression)
        return 0;
    /* Even a file without records has a frame. */
    if (stream->position == stream->size)
        return error_set(error, ERROR_TRUNCATED, "cut off");
    uint8_t frame[5] = {0}; /* zstd's magic number, and the first flags */
    bool has_checksum =
        pread(stream->descriptor, frame, sizeof frame, (off_t)stream->position) > 0 &&
        (frame[4] & ZSTD_CHECKSUM_BIT);
    reader->base.caveat = has_checksum ? NULL : "records (the file has no checksum)";
    return 0;
}

static int start(struct digi_reader *base, struct error *error)
{
    struct rra_reader *reader = (struct rra_reader *)base;
    if (stream_open(&reader->stream, base->path, NULL, error) < 0)
        return -1;
    base->caveat = "records (the file has no checksum and no end mark)";
    return read_start(reader, error) < 0 ? name_place(reader, "the header", error) : 0;
}

static int skip_items(struct stream *stream, uint64_t count, size_t size, struct error *error)
{
    return stream_skip(stream, count > UINT64_MAX / size ? UINT64_MAX : count * size, error);
}

/* Skips a number of items, and those items. */
static int skip_list(struct stream *stream, size_t item_size, struct error *error)
{
    uint64_t count = 0;
    return READ_FIELD(stream, count, error) < 0 ? -1 : skip_items(stream, count, item_size, error);
}

static int refuse_content(const struct rra_field *field, uint64_t count, struct error *error)
{
    error_set(error, ERROR_FOREIGN, "it holds %s %s, which cannot be skipped",
              text_count(count).text, field->name);
    return error_remedy(error, "let cbmreco store nothing but digis; if it did, the file is "
                               "damaged or from another version of CbmRoot");
}

/* Reads up to the first element of a field. */
static int enter_field(struct rra_reader *reader, int number, uint64_t *count, struct error *error)
{
    const struct rra_field *field = &rra_fields[number];
    struct field_classes *classes = classes_of_field(&reader->classes, number);
    struct stream *stream = &reader->stream;
    char name[64];
    uint32_t version = 0;
    snprintf(name, sizeof name, "list of %s", field->name);
    if ((field->shape != RRA_BARE &&
         read_class_info(stream, &classes->wrapper, 0, name, error) < 0) ||
        read_class_info(stream, &classes->vector, 0, name, error) < 0 ||
        READ_FIELD(stream, *count, error) < 0 || READ_FIELD(stream, version, error) < 0)
        return -1;
    if (*count > 0 && field->element_size == 0)
        return refuse_content(field, *count, error);
    if (version != 0)
        return error_set(error, ERROR_DAMAGED, "the %s have version %" PRIu32 ", not 0",
                         field->name, version);
    return *count > 0 ? read_class_info(stream, &classes->element, 0, name, error) : 0;
}

static int skip_fields(struct rra_reader *reader, int first, int end, struct error *error)
{
    struct stream *stream = &reader->stream;
    for (int number = first; number < end; number++) {
        const struct rra_field *field = &rra_fields[number];
        uint64_t count = 0;
        if (enter_field(reader, number, &count, error) < 0 ||
            (count > 0 && skip_items(stream, count, field->element_size, error) < 0))
            return -1;
        if (field->shape == RRA_PARTITIONED && (skip_list(stream, sizeof(uint64_t), error) < 0 ||
                                                skip_list(stream, sizeof(uint32_t), error) < 0))
            return -1;
        if (field->shape == RRA_NAMED && skip_list(stream, 1, error) < 0)
            return -1;
    }
    return 0;
}

/* Returns 1, or 0 after the last one, or -1. */
static int enter_record(struct rra_reader *reader, struct error *error)
{
    struct stream *stream = &reader->stream;
    int found = stream_has_more(stream, error);
    if (found <= 0)
        return found;
    reader->last_time = 0;
    if (read_class_info(stream, &reader->classes.record, 0, "record", error) < 0 ||
        READ_FIELD(stream, reader->index, error) < 0 ||
        READ_FIELD(stream, reader->start, error) < 0 ||
        skip_fields(reader, 0, RRA_STS_FIELD, error) < 0 ||
        enter_field(reader, RRA_STS_FIELD, &reader->digis_left, error) < 0)
        return -1;
    return 1;
}

static int read_piece(struct rra_reader *reader, size_t count, struct digis *target,
                      struct error *error)
{
    if (stream_read(&reader->stream, reader->piece, count * sizeof *reader->piece, error) < 0)
        return -1;
    const struct digis digis = *target;
    const bool must_rise = !reader->base.takes_any_order;
    uint32_t last_time = reader->last_time;
    for (size_t i = 0, row = digis.count; i < count; i++, row++) {
        const struct rra_digi digi = reader->piece[i];
        uint32_t time = digi.time & INT32_MAX, kept = digi.time >> 31 << 16 | digi.address;
        int module = module_table_number(&reader->modules,
                                         RRA_ADDRESS_BASE | kept << RRA_ADDRESS_SHIFT, error);
        if (module < 0)
            return -1;
        if (time < last_time && must_rise)
            return error_set(error, ERROR_DAMAGED,
                             "before that byte, the time of the digis falls from %" PRIu32
                             " to %" PRIu32,
                             last_time, time);
        digis.time[row] = last_time = time;
        digis.channel[row] = digi.channel_adc >> 5;
        digis.adc[row] = digi.channel_adc % ADC_VALUES;
        digis.module[row] = (uint16_t)module;
    }
    reader->last_time = last_time;
    target->count += count;
    return 0;
}

static int read_batch(struct rra_reader *reader, struct batch *batch, struct error *error)
{
    int found = reader->is_inside ? 1 : enter_record(reader, error);
    if (found <= 0)
        return found;
    size_t count = reader->digis_left < BATCH_DIGIS ? reader->digis_left : BATCH_DIGIS;
    if (digis_reserve(&batch->digis, count, error) < 0)
        return -1;
    for (size_t left = 0; (left = count - batch->digis.count);)
        if (read_piece(reader, left < PIECE_DIGIS ? left : PIECE_DIGIS, &batch->digis, error) < 0)
            return -1;
    reader->digis_left -= count;
    reader->is_inside = reader->digis_left > 0;
    if (!reader->is_inside && skip_fields(reader, RRA_STS_FIELD + 1, RRA_FIELDS, error) < 0)
        return -1;
    reader->records += !reader->is_inside;
    batch->timeslice_index = reader->index;
    batch->timeslice_start = reader->start;
    batch->ends_timeslice = !reader->is_inside;
    return digi_reader_show_modules(&reader->base, &reader->modules, error) < 0 ? -1 : 1;
}

static int next(struct digi_reader *base, struct batch *batch, struct error *error)
{
    struct rra_reader *reader = (struct rra_reader *)base;
    int found = read_batch(reader, batch, error);
    if (found >= 0)
        return found;
    char section[64];
    snprintf(section, sizeof section, "record %s", text_count(reader->records).text);
    return name_place(reader, section, error);
}

static void release(struct digi_reader *base)
{
    stream_close(&((struct rra_reader *)base)->stream);
}

const struct reader_format rra_reader_format = {
    "rra", sizeof(struct rra_reader), start, next, release, NULL};
