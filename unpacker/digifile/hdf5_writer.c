/* The sink for HDF5 digi files. Only its `write` step uses HDF5, one thread at a time. */
#include "unpacker/digifile/hdf5_chunks.h"
#include "unpacker/digifile/hdf5_metadata.h"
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
    struct column *digis; /* in `file` */
    struct chunker chunker;
    uint64_t digi_count, timeslice_count, timeslice_first;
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
    const void *items[DIGI_COLUMNS];
    list_columns(&batch->digis, items);
    if (writer->digis[DIGI_MODULE].item_size == 1)
        narrow_to_bytes(batch->digis.module, batch->digis.count);
    for (int i = 0; i < DIGI_COLUMNS; i++)
        column_add_to_checksum(&writer->digis[i], items[i], batch->digis.count);
    return writer->base.options.compress
               ? chunker_fill(&writer->chunker, items, false, batch, error)
               : 0;
}

static int compress(const struct sink *sink, struct batch *batch, struct error *error)
{
    return chunker_compress(&((const struct hdf5_writer *)sink)->chunker, batch, error);
}

static int write_digis(struct hdf5_writer *writer, const struct batch *batch)
{
    writer->digi_count += batch->digis.count;
    if (writer->base.options.compress)
        return chunker_write(&writer->chunker, batch);
    const void *items[DIGI_COLUMNS];
    list_columns(&batch->digis, items);
    for (int i = 0; i < DIGI_COLUMNS; i++)
        if (column_append(&writer->digis[i], items[i], batch->digis.count) < 0)
            return -1;
    return 0;
}

static int write_events(struct hdf5_writer *writer, const struct events *events)
{
    for (size_t i = 0; i < events->count; i++) {
        const union table_cell row[EVENT_COLUMNS] = {
            [EVENT_TIMESLICE] = {writer->timeslice_count},
            [EVENT_TIME] = {.real = events->list[i].doubled_time / 2.0},
            [EVENT_FIRST] = {writer->timeslice_first + events->list[i].first},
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
        [TIMESLICE_FIRST] = {writer->timeslice_first},
        [TIMESLICE_COUNT] = {writer->digi_count - writer->timeslice_first},
    };
    writer->timeslice_count++;
    writer->timeslice_first = writer->digi_count;
    return group_add_row(&writer->file.groups[GROUP_TIMESLICES], row);
}

static int write_batch(struct sink *sink, const struct batch *batch, struct error *error)
{
    struct hdf5_writer *writer = (struct hdf5_writer *)sink;
    hdf5_enter();
    if (write_digis(writer, batch) < 0 || write_events(writer, &batch->events) < 0 ||
        (batch->ends_timeslice && end_timeslice(writer, batch) < 0))
        return cannot_write(writer, error);
    digi_writer_wrote(&writer->base, 8 * batch->digis.count);
    return 0;
}

/* The last chunk takes its full size in the file, so a small input gets small chunks. */
static size_t choose_chunk_rows(const struct unpack_settings *settings)
{
    uint64_t words = inputs_total_bytes(settings) / 4;
    size_t rows = MIN_CHUNK_ROWS;
    while (rows < MAX_CHUNK_ROWS && rows < words / 16)
        rows *= 2;
    return rows;
}

static hid_t create_file(const char *path)
{
    /* Without a chunk cache HDF5 writes straight from our columns. */
    hid_t access = hdf5_file_access(0);
    /* This format has checksums on all of HDF5's own structures. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5Pclose(access);
    /* ext4 flushes a truncated file when it is next closed. Let that be now, while it is empty. */
    if (file >= 0)
        close(open(path, O_RDONLY | O_CLOEXEC));
    return file;
}

static int start(struct digi_writer *base, struct error *error)
{
    struct hdf5_writer *writer = (struct hdf5_writer *)base;
    const struct writer_options *options = &base->options;
    struct hdf5_file *file = &writer->file;
    size_t chunk_rows = choose_chunk_rows(options->settings);
    base->sink = (struct sink){options->compress ? 25e-9 : 4e-9, place,
                               options->compress ? compress : NULL, write_batch};
    hdf5_enter();
    file->id = create_file(base->file.partial_path);
    file->module_count = options->settings->cabling->module_count;
    writer->digis = file->groups[GROUP_DIGIS].columns;
    if (file->id < 0 || group_create(file, GROUP_DIGIS, chunk_rows, options->compress) < 0 ||
        group_create(file, GROUP_TIMESLICES, TABLE_BLOCK_ROWS, false) < 0 ||
        (options->settings->trigger.threshold &&
         group_create(file, GROUP_EVENTS, TABLE_BLOCK_ROWS, options->compress) < 0))
        return cannot_write(writer, error);
    return options->compress ? chunker_start(&writer->chunker, writer->digis, chunk_rows, error)
                             : 0;
}

static int write_last_chunk(struct hdf5_writer *writer, struct error *error)
{
    struct batch rest = {0};
    int status = -1;
    if (chunker_fill(&writer->chunker, NULL, true, &rest, error) == 0 &&
        chunker_compress(&writer->chunker, &rest, error) == 0)
        status = write_batch(&writer->base.sink, &rest, error);
    batch_free(&rest);
    return status;
}

static int finish(struct digi_writer *base, const struct unpack_report *report, struct error *error)
{
    struct hdf5_writer *writer = (struct hdf5_writer *)base;
    if (base->options.compress && write_last_chunk(writer, error) < 0)
        return -1;
    hdf5_enter();
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        if (group_finish(&writer->file.groups[kind]) < 0)
            return cannot_write(writer, error);
    if (metadata_write(writer->file.id, &base->options, report) < 0)
        return cannot_write(writer, error);
    return hdf5_file_close(&writer->file) < 0 ? cannot_write(writer, error) : 0;
}

static void release(struct digi_writer *base)
{
    struct hdf5_writer *writer = (struct hdf5_writer *)base;
    hdf5_file_close(&writer->file);
    chunker_free(&writer->chunker);
}

const struct digi_format hdf5_format = {sizeof(struct hdf5_writer), true, start, finish, release};
