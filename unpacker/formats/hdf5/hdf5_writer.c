/* The sink for HDF5 digi files. Only its `write` step uses HDF5, one thread at a time. */
#include "unpacker/formats/description.h"
#include "unpacker/formats/hdf5/hdf5_chunks.h"
#include "unpacker/formats/hdf5/hdf5_metadata.h"
#include "unpacker/source/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    MIN_CHUNK_ROWS = 1 << 10
};

struct hdf5_writer {
    struct digi_writer base;
    struct hdf5_file file;
    int stream_count;
    struct stream_writer {
        struct column *columns; /* in `file` */
        struct chunker chunker;
        uint64_t rows, timeslice_first;
    } streams[STREAM_KINDS];
    uint64_t timeslice_count;
};

/* HDF5 leaves the errno of the call that failed. */
static int cannot_write(const struct hdf5_writer *writer, struct error *error)
{
    const char *path = writer->base.options.path;
    return errno ? error_errno(error, ERROR_WRITE, "%s: cannot write", path)
                 : error_set(error, ERROR_WRITE, "%s: cannot write: HDF5 failed", path);
}

static void list_columns(const struct digis *digis, const void *items[DIGI_COLUMNS])
{
    items[DIGI_TIME] = digis->time;
    items[DIGI_CHANNEL] = digis->channel;
    items[DIGI_ADC] = digis->adc;
    items[DIGI_MODULE] = digis->module;
}

/* In place: a byte is written only where its number has been read. */
static void narrow_to_bytes(uint16_t *numbers, size_t count)
{
    uint8_t *bytes = (uint8_t *)numbers;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)numbers[i];
}

static int place(struct sink *sink, struct batch *batch, struct error *error)
{
    struct hdf5_writer *writer = (struct hdf5_writer *)sink;
    batch->encoded_size = 0;
    for (int kind = 0; kind < writer->stream_count; kind++) {
        struct stream_writer *stream = &writer->streams[kind];
        struct digis *digis = BATCH_STREAM(batch, kind);
        const void *items[DIGI_COLUMNS];
        list_columns(digis, items);
        if (stream->columns[DIGI_MODULE].item_size == 1)
            narrow_to_bytes(digis->module, digis->count);
        for (int i = 0; i < DIGI_COLUMNS; i++)
            column_add_to_checksum(&stream->columns[i], items[i], digis->count);
        if (writer->base.options.compress &&
            chunker_fill(&stream->chunker, items, digis->count, batch, error) < 0)
            return -1;
    }
    return 0;
}

static int compress(const struct sink *sink, struct batch *batch, struct error *error)
{
    (void)sink;
    return chunks_compress(batch, error);
}

static int write_digis(struct hdf5_writer *writer, const struct batch *batch)
{
    for (int kind = 0; kind < writer->stream_count; kind++) {
        const struct digis *digis = BATCH_STREAM(batch, kind);
        const void *items[DIGI_COLUMNS];
        list_columns(digis, items);
        writer->streams[kind].rows += digis->count;
        for (int i = 0; i < DIGI_COLUMNS && !writer->base.options.compress; i++)
            if (column_append(&writer->streams[kind].columns[i], items[i], digis->count) < 0)
                return -1;
    }
    return chunks_write(batch);
}

static int write_events(struct hdf5_writer *writer, const struct events *events)
{
    for (size_t i = 0; i < events->count; i++) {
        const union table_cell row[EVENT_COLUMNS] = {
            [EVENT_TIMESLICE] = {writer->timeslice_count},
            [EVENT_TIME] = {.real = events->list[i].doubled_time / 2.0},
            [EVENT_FIRST] = {writer->streams[STREAM_MAIN].timeslice_first + events->list[i].first},
            [EVENT_COUNT] = {events->list[i].count},
        };
        if (group_add_row(&writer->file.groups[GROUP_EVENTS], row) < 0)
            return -1;
    }
    return 0;
}

static int end_timeslice(struct hdf5_writer *writer, const struct batch *batch)
{
    const union table_cell row[TIMESLICE_COLUMNS] = {
        [TIMESLICE_INDEX] = {batch->timeslice_index},
        [TIMESLICE_START] = {batch->timeslice_start},
        [TIMESLICE_ORIGIN] = {batch->timeslice_start / EPOCH_NS * EPOCH_NS},
    };
    for (int kind = 0; kind < writer->stream_count; kind++) {
        struct stream_writer *stream = &writer->streams[kind];
        const union table_cell range[RANGE_COLUMNS] = {
            [RANGE_FIRST] = {stream->timeslice_first},
            [RANGE_COUNT] = {stream->rows - stream->timeslice_first},
        };
        stream->timeslice_first = stream->rows;
        if (group_add_row(&writer->file.groups[GROUP_RANGES + kind], range) < 0)
            return -1;
    }
    writer->timeslice_count++;
    return group_add_row(&writer->file.groups[GROUP_TIMESLICES], row);
}

static int write_batch(struct sink *sink, const struct batch *batch, struct error *error)
{
    struct hdf5_writer *writer = (struct hdf5_writer *)sink;
    hdf5_enter();
    if (write_digis(writer, batch) < 0 || write_events(writer, &batch->events) < 0 ||
        (batch->ends_timeslice && end_timeslice(writer, batch) < 0))
        return cannot_write(writer, error);
    digi_writer_wrote(&writer->base, 8 * (batch->digis.count + batch->pulser.count));
    return 0;
}

/* The last chunk takes its full size in the file, so a small input gets small chunks. */
static size_t choose_chunk_rows(const struct writer_options *options)
{
    uint64_t words =
        options->description ? options->expected_digis : inputs_total_bytes(options->settings) / 4;
    size_t rows = MIN_CHUNK_ROWS;
    while (rows < MAX_CHUNK_ROWS && rows < words / 16)
        rows *= 2;
    return rows;
}

static hid_t create_file(const char *path, bool compress)
{
    /* Without a chunk cache HDF5 writes straight from our columns. */
    hid_t access = hdf5_file_access(0);
    if (!compress)
        H5Pset_alignment(access, WRITE_BLOCK_BYTES, WRITE_BLOCK_BYTES);
    /* This format has checksums on all of HDF5's own structures. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5Pclose(access);
    /* ext4 flushes a truncated file when it is next closed. Let that be now, while it is empty. */
    if (file >= 0)
        close(open(path, O_RDONLY | O_CLOEXEC));
    return file;
}

static int create_groups(struct hdf5_writer *writer, struct error *error)
{
    const struct writer_options *options = &writer->base.options;
    size_t rows = choose_chunk_rows(options);
    const size_t stream_rows[STREAM_KINDS] = {rows, rows / 8 > MIN_CHUNK_ROWS ? rows / 8
                                                                              : MIN_CHUNK_ROWS};
    for (enum group_kind kind = 0; kind < GROUP_KINDS; kind++) {
        bool is_stream = kind <= GROUP_PULSER;
        if (group_exists(&writer->file, kind) &&
            group_create(&writer->file, kind, is_stream ? stream_rows[kind] : TABLE_BLOCK_ROWS,
                         options->compress && (is_stream || kind == GROUP_EVENTS)) < 0)
            return cannot_write(writer, error);
    }
    writer->stream_count = writer->file.has_pulser ? STREAM_KINDS : 1;
    for (int kind = 0; kind < writer->stream_count; kind++) {
        struct stream_writer *stream = &writer->streams[kind];
        stream->columns = writer->file.groups[kind].columns;
        if (options->compress &&
            chunker_start(&stream->chunker, stream->columns, stream_rows[kind], error) < 0)
            return -1;
    }
    return 0;
}

static int start(struct digi_writer *base, struct error *error)
{
    struct hdf5_writer *writer = (struct hdf5_writer *)base;
    const struct writer_options *options = &base->options;
    struct hdf5_file *file = &writer->file;
    base->sink = (struct sink){options->compress ? 25e-9 : 3e-9, place,
                               options->compress ? compress : NULL, write_batch};
    hdf5_enter();
    file->id = create_file(base->file.partial_path, options->compress);
    file->module_count = options->settings->cabling->module_count;
    file->has_pulser = description_has_pulser(base->description);
    file->has_events = description_has_events(base->description);
    return file->id < 0 ? cannot_write(writer, error) : create_groups(writer, error);
}

static int write_last_chunks(struct hdf5_writer *writer, struct error *error)
{
    struct batch rest = {0};
    int status = 0;
    for (int kind = 0; status == 0 && kind < writer->stream_count; kind++)
        status = chunker_flush(&writer->streams[kind].chunker, &rest, error);
    if (status < 0 || chunks_compress(&rest, error) < 0 ||
        write_batch(&writer->base.sink, &rest, error) < 0)
        status = -1;
    batch_free(&rest);
    return status;
}

static int finish(struct digi_writer *base, const struct unpack_report *report, struct error *error)
{
    struct hdf5_writer *writer = (struct hdf5_writer *)base;
    if (base->options.compress && write_last_chunks(writer, error) < 0)
        return -1;
    hdf5_enter();
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        if (group_finish(&writer->file.groups[kind]) < 0)
            return cannot_write(writer, error);
    if (metadata_write(writer->file.id, base, report) < 0)
        return cannot_write(writer, error);
    return hdf5_file_close(&writer->file) < 0 ? cannot_write(writer, error) : 0;
}

static void release(struct digi_writer *base)
{
    struct hdf5_writer *writer = (struct hdf5_writer *)base;
    hdf5_file_close(&writer->file);
    for (int kind = 0; kind < STREAM_KINDS; kind++)
        chunker_free(&writer->streams[kind].chunker);
}

const struct digi_format hdf5_format = {sizeof(struct hdf5_writer), true, start, finish, release};
