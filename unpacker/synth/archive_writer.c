#include "unpacker/synth/archive_writer.h"

#include "common/atomic_file.h"
#include "unpacker/source/format.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    BUFFER_SIZE = 256 * 1024,
    ZSTD_LEVEL = 1,
    /* Fixed, so that the same timeslices always give the same bytes. */
    CREATION_TIME = 1655500000,
};

/* The first failure is kept and later output is dropped, so that the code which lays out the
 * fields needs no check after each of them. */
struct archive_writer {
    struct atomic_file file;
    struct archive_layout layout;
    ZSTD_CCtx *compressor; /* NULL while bytes go to the file as they are */
    uint64_t size, records;
    bool component_class_written, failed;
    struct error failure;
    size_t pending;
    uint8_t plain[BUFFER_SIZE], packed[BUFFER_SIZE];
};

static void write_out(struct archive_writer *writer, const void *data, size_t size)
{
    if (!writer->failed && atomic_file_write(&writer->file, data, size, &writer->failure) < 0)
        writer->failed = true;
}

static void compress_pending(struct archive_writer *writer, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer input = {writer->plain, writer->pending, 0};
    for (bool done = false; !done && !writer->failed;) {
        ZSTD_outBuffer output = {writer->packed, sizeof writer->packed, 0};
        size_t left = ZSTD_compressStream2(writer->compressor, &output, &input, directive);
        if (ZSTD_isError(left)) {
            error_write(&writer->failure, ERROR_INTERNAL, "%s: cannot compress: %s",
                        writer->file.path, ZSTD_getErrorName(left));
            writer->failed = true;
        }
        write_out(writer, output.dst, output.pos);
        done = directive == ZSTD_e_end ? left == 0 : input.pos == input.size;
    }
}

static void flush(struct archive_writer *writer)
{
    if (writer->compressor && writer->pending > 0)
        compress_pending(writer, ZSTD_e_continue);
    else
        write_out(writer, writer->plain, writer->pending);
    writer->pending = 0;
}

/* Writes zeros if `data` is NULL. */
static void put_bytes(struct archive_writer *writer, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t room = BUFFER_SIZE - writer->pending;
        size_t part = size - done < room ? size - done : room;
        if (data)
            memcpy(writer->plain + writer->pending, (const uint8_t *)data + done, part);
        else
            memset(writer->plain + writer->pending, 0, part);
        done += part;
        writer->pending += part;
        if (writer->pending == BUFFER_SIZE)
            flush(writer);
    }
    writer->size += size;
}

/* The low bytes come first, as format.h asserts. */
static void put_number(struct archive_writer *writer, uint64_t value, size_t size)
{
    put_bytes(writer, &value, size);
}

static void put_string(struct archive_writer *writer, const char *text)
{
    put_number(writer, strlen(text), 8);
    put_bytes(writer, text, strlen(text));
}

static void put_class_info(struct archive_writer *writer, uint32_t version)
{
    put_number(writer, 0, 1);
    put_number(writer, version, 4);
}

static void put_header(struct archive_writer *writer)
{
    const struct archive_layout *layout = &writer->layout;
    put_bytes(writer, BOOST_SIGNATURE, sizeof BOOST_SIGNATURE - 1);
    put_number(writer, layout->boost_version, 2);
    put_bytes(writer, BOOST_TYPE_SIZES, sizeof BOOST_TYPE_SIZES - 1);
    put_class_info(writer, layout->archive_version);
    if (layout->archive_version >= 1)
        put_number(writer, ARCHIVE_TIMESLICES, 4);
    if (layout->archive_version >= 2)
        put_number(writer, layout->compressed, 4);
    put_number(writer, CREATION_TIME, 8);
    put_string(writer, "synthetic"); /* host */
    put_string(writer, "cbmunpack"); /* user */
}

static uint64_t block_size(const struct component_draft *component)
{
    uint64_t size = 0;
    for (size_t i = 0; i < component->microslice_count; i++)
        size += sizeof(struct microslice_descriptor) + component->microslices[i].size +
                component->microslices[i].gap;
    return size;
}

static void put_block(struct archive_writer *writer, const struct component_draft *component)
{
    put_number(writer, block_size(component), 8);
    uint64_t offset = component->first_offset;
    for (size_t i = 0; i < component->microslice_count; i++) {
        const struct microslice_draft *microslice = &component->microslices[i];
        const struct microslice_descriptor descriptor = {
            .header_id = 0xDD,
            .header_version = 1,
            .equipment = component->equipment,
            .flags = microslice->flags,
            .system = component->system,
            .format = component->format,
            .start = microslice->start,
            .size = microslice->size,
            .offset = offset,
        };
        put_bytes(writer, &descriptor, sizeof descriptor);
        offset += (uint64_t)microslice->size + microslice->gap;
    }
    for (size_t i = 0; i < component->microslice_count; i++) {
        put_bytes(writer, component->microslices[i].content, component->microslices[i].size);
        put_bytes(writer, NULL, component->microslices[i].gap);
    }
}

static void put_timeslice_descriptor(struct archive_writer *writer,
                                     const struct timeslice_draft *timeslice)
{
    uint32_t version = writer->layout.timeslice_version;
    if (writer->records == 0) {
        put_class_info(writer, 0);
        put_class_info(writer, version);
    }
    if (version >= 1)
        put_number(writer, timeslice->index, 8);
    if (version >= 2) {
        put_number(writer, timeslice->start_time, 8);
        put_number(writer, timeslice->duration, 8);
        put_number(writer, timeslice->flags, 4);
    }
    put_number(writer, writer->records, 8);
    put_number(writer, timeslice->core_microslices, 4);
    put_number(writer, timeslice->component_count, 4);
}

static void put_list_head(struct archive_writer *writer, size_t count, uint32_t item_version)
{
    if (writer->records == 0)
        put_class_info(writer, 0);
    put_number(writer, count, 8);
    put_number(writer, item_version, 4);
}

static void put_component_descriptor(struct archive_writer *writer, uint64_t timeslice_index,
                                     const struct component_draft *component)
{
    if (!writer->component_class_written)
        put_class_info(writer, writer->layout.component_version);
    writer->component_class_written = true;
    put_number(writer, timeslice_index, 8);
    put_number(writer, 0, 8); /* offset in the writer's buffer */
    put_number(writer, block_size(component), 8);
    put_number(writer, component->microslice_count, 8);
    if (writer->layout.component_version >= 1)
        put_number(writer, component->flags, 4);
}

static int report(const struct archive_writer *writer, struct error *error)
{
    if (!writer->failed)
        return 0;
    *error = writer->failure;
    return -1;
}

static int start_archive(struct archive_writer *writer, const char *path, struct error *error)
{
    const struct archive_layout *layout = &writer->layout;
    if (layout->archive_version > 2 || layout->timeslice_version > 2 ||
        layout->component_version > 1 || (layout->compressed && layout->archive_version < 2))
        return error_set(error, ERROR_USAGE, "%s: flesnet has no such archive layout", path);
    if (atomic_file_open(&writer->file, path, error) < 0)
        return -1;
    put_header(writer);
    flush(writer);
    if (layout->compressed) {
        if (!(writer->compressor = ZSTD_createCCtx()))
            return error_no_memory(error);
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    }
    return report(writer, error);
}

struct archive_writer *archive_writer_open(const char *path, struct archive_layout layout,
                                           struct error *error)
{
    struct archive_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        (void)error_no_memory(error);
        return NULL;
    }
    writer->layout = layout;
    if (start_archive(writer, path, error) == 0)
        return writer;
    archive_writer_discard(writer);
    return NULL;
}

int archive_writer_add(struct archive_writer *writer, const struct timeslice_draft *timeslice,
                       struct error *error)
{
    put_timeslice_descriptor(writer, timeslice);
    put_list_head(writer, timeslice->component_count, 0);
    for (size_t i = 0; i < timeslice->component_count; i++)
        put_block(writer, &timeslice->components[i]);
    put_list_head(writer, timeslice->component_count, writer->layout.component_version);
    for (size_t i = 0; i < timeslice->component_count; i++)
        put_component_descriptor(writer, timeslice->index, &timeslice->components[i]);
    writer->records++;
    return report(writer, error);
}

uint64_t archive_writer_size(const struct archive_writer *writer)
{
    return writer->size;
}

int archive_writer_commit(struct archive_writer *writer, bool sync, struct error *error)
{
    flush(writer);
    if (writer->compressor) {
        if (writer->records > 0)
            compress_pending(writer, ZSTD_e_end);
        /* flesnet's stream always ends with an empty frame. */
        compress_pending(writer, ZSTD_e_end);
    }
    int result = report(writer, error) < 0 ? -1 : atomic_file_commit(&writer->file, sync, error);
    archive_writer_discard(writer);
    return result;
}

void archive_writer_discard(struct archive_writer *writer)
{
    if (!writer)
        return;
    atomic_file_discard(&writer->file);
    ZSTD_freeCCtx(writer->compressor);
    free(writer);
}

int archive_save(const char *path, struct archive_layout layout,
                 const struct timeslice_draft *timeslices, size_t count, struct error *error)
{
    struct archive_writer *writer = archive_writer_open(path, layout, error);
    if (!writer)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (archive_writer_add(writer, &timeslices[i], error) < 0) {
            archive_writer_discard(writer);
            return -1;
        }
    }
    return archive_writer_commit(writer, false, error);
}
