#include "unpacker/tools/synth/archive_writer.h"

#include "common/atomic_file.h"
#include "unpacker/source/record_writer.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define SYNTHETIC_HOST "synthetic"
#define SYNTHETIC_USER "cbmunpack"

enum {
    BUFFER_SIZE = 256 * 1024,
    ZSTD_LEVEL = 1,
    /* Fixed, so that the same timeslices always give the same bytes. */
    CREATION_TIME = 1655500000,
};

struct archive_writer {
    struct atomic_file file;
    struct record_classes classes;
    ZSTD_CCtx *compressor; /* NULL while bytes go to the file as they are */
    uint64_t flushed, records;
    struct packer pending;
    uint8_t packed[BUFFER_SIZE];
};

static int compress(struct archive_writer *writer, ZSTD_inBuffer input, ZSTD_EndDirective directive,
                    struct error *error)
{
    for (bool done = false; !done;) {
        ZSTD_outBuffer output = {writer->packed, sizeof writer->packed, 0};
        size_t left = ZSTD_compressStream2(writer->compressor, &output, &input, directive);
        if (ZSTD_isError(left))
            return error_set(error, ERROR_INTERNAL, "%s: cannot compress: %s", writer->file.path,
                             ZSTD_getErrorName(left));
        if (atomic_file_write(&writer->file, output.dst, output.pos, error) < 0)
            return -1;
        done = directive == ZSTD_e_end ? left == 0 : input.pos == input.size;
    }
    return 0;
}

static int flush(struct archive_writer *writer, struct error *error)
{
    const ZSTD_inBuffer pending = {writer->pending.bytes.data, writer->pending.size, 0};
    if (writer->pending.has_failed)
        return error_no_memory(error);
    writer->flushed += pending.size;
    writer->pending.size = 0;
    return writer->compressor ? compress(writer, pending, ZSTD_e_continue, error)
                              : atomic_file_write(&writer->file, pending.src, pending.size, error);
}

static uint64_t block_size(const struct component_draft *component)
{
    uint64_t size = 0;
    for (size_t i = 0; i < component->microslice_count; i++)
        size += sizeof(struct microslice_descriptor) + component->microslices[i].size +
                component->microslices[i].gap;
    return size;
}

static int put_block(struct archive_writer *writer, const struct component_draft *component,
                     struct error *error)
{
    struct packer *out = &writer->pending;
    put_u64(out, block_size(component));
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
        pack_bytes(out, &descriptor, sizeof descriptor);
        offset += (uint64_t)microslice->size + microslice->gap;
    }
    for (size_t i = 0; i < component->microslice_count; i++) {
        const struct microslice_draft *microslice = &component->microslices[i];
        if (microslice->size > 0)
            pack_bytes(out, microslice->content, microslice->size);
        for (uint32_t left = microslice->gap; left > 0; left--)
            pack_bytes(out, "", 1);
        if (out->size >= BUFFER_SIZE && flush(writer, error) < 0)
            return -1;
    }
    return 0;
}

static int start_archive(struct archive_writer *writer, const char *path,
                         struct archive_layout layout, struct error *error)
{
    if (layout.archive_version > 2 || layout.timeslice_version > 2 ||
        layout.component_version > 1 || (layout.compressed && layout.archive_version < 2))
        return error_set(error, ERROR_USAGE, "%s: flesnet has no such archive layout", path);
    writer->classes.descriptor.version = layout.timeslice_version;
    writer->classes.component.version = layout.component_version;
    put_header(&writer->pending, &(struct archive_header){.library_version = layout.boost_version,
                                                          .version = layout.archive_version,
                                                          .type = ARCHIVE_TIMESLICES,
                                                          .compression = layout.compressed,
                                                          .created = CREATION_TIME,
                                                          .host = SYNTHETIC_HOST,
                                                          .user = SYNTHETIC_USER});
    if (atomic_file_open(&writer->file, path, error) < 0 || flush(writer, error) < 0)
        return -1;
    if (!layout.compressed)
        return 0;
    if (!(writer->compressor = ZSTD_createCCtx()))
        return error_no_memory(error);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    return 0;
}

struct archive_writer *archive_writer_open(const char *path, struct archive_layout layout,
                                           struct error *error)
{
    struct archive_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        (void)error_no_memory(error);
        return NULL;
    }
    if (start_archive(writer, path, layout, error) == 0)
        return writer;
    archive_writer_discard(writer);
    return NULL;
}

int archive_writer_add(struct archive_writer *writer, const struct timeslice_draft *timeslice,
                       struct error *error)
{
    struct packer *out = &writer->pending;
    put_record_start(out, &writer->classes,
                     &(struct timeslice){.index = timeslice->index,
                                         .core_start = timeslice->start_time,
                                         .core_duration = timeslice->duration,
                                         .flags = timeslice->flags,
                                         .writer_position = writer->records++,
                                         .core_microslices = timeslice->core_microslices,
                                         .component_count = timeslice->component_count});
    for (size_t i = 0; i < timeslice->component_count; i++)
        if (put_block(writer, &timeslice->components[i], error) < 0)
            return -1;
    put_components_start(out, &writer->classes, timeslice->component_count);
    for (size_t i = 0; i < timeslice->component_count; i++) {
        const struct component_draft *component = &timeslice->components[i];
        put_component(out, &writer->classes,
                      &(struct component){.writer_timeslice = timeslice->index,
                                          .block_size = block_size(component),
                                          .microslice_count = component->microslice_count,
                                          .flags = component->flags});
    }
    return flush(writer, error);
}

uint64_t archive_writer_size(const struct archive_writer *writer)
{
    return writer->flushed;
}

/* flesnet's stream always ends with an empty frame. */
static int end_frames(struct archive_writer *writer, struct error *error)
{
    const ZSTD_inBuffer nothing = {0};
    if (writer->records > 0 && compress(writer, nothing, ZSTD_e_end, error) < 0)
        return -1;
    return compress(writer, nothing, ZSTD_e_end, error);
}

int archive_writer_commit(struct archive_writer *writer, bool sync, struct error *error)
{
    int result = writer->compressor && end_frames(writer, error) < 0
                     ? -1
                     : atomic_file_commit(&writer->file, sync, error);
    archive_writer_discard(writer);
    return result;
}

void archive_writer_discard(struct archive_writer *writer)
{
    if (!writer)
        return;
    atomic_file_discard(&writer->file);
    ZSTD_freeCCtx(writer->compressor);
    buffer_free(&writer->pending.bytes);
    free(writer);
}

bool is_synthetic_archive(const struct old_file *file)
{
    struct archive archive;
    bool is_synthetic = archive_open(&archive, file->path, NULL, file->error) == 0 &&
                        strcmp(archive.header.host, SYNTHETIC_HOST) == 0 &&
                        strcmp(archive.header.user, SYNTHETIC_USER) == 0;
    archive_close(&archive);
    return is_synthetic;
}
