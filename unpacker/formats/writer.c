#include "unpacker/formats/writer.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    BYTES_BETWEEN_HINTS = 32 << 20
};

static const struct digi_format *format_of(const struct writer_options *options,
                                           struct error *error)
{
    const struct digi_format *format = format_of_name(options->path);
    if (!format)
        error_set(error, ERROR_USAGE, "%s: the name of an output must end in .h5, .rra or .csv",
                  options->path);
    else if (options->compress && !format->can_compress)
        error_set(error, ERROR_USAGE, "%s: --compress does not apply to %s files", options->path,
                  format->endings[0]);
    else
        return format;
    return NULL;
}

/* It only points at rows that are kept, or holds what a detector has set apart from its digis. */
static bool is_extra(const struct content *content, size_t table, table_set kept)
{
    const struct table_spec *spec = &content->tables[table].spec;
    int range = table_column_of_role(spec, ROLE_FIRST_ROW);
    return (range >= 0 && kept & table_bit(spec->columns[range].target)) ||
           (table > 0 && tables_are_siblings(spec, &content->tables[table - 1].spec));
}

static int check_tables(const struct writer_options *options, const struct digi_format *format,
                        struct error *error)
{
    const struct content *content = options->content;
    table_set stored = content_stored(content);
    if (!stored)
        return error_set(error, ERROR_USAGE, "%s: there is nothing to store", options->path);
    table_set kept = format->writer->keeps(content);
    for (table_set left = stored & ~kept; left; left &= left - 1) {
        size_t table = table_set_first(left);
        if (kept && (options->may_leave_out || is_extra(content, table, kept)))
            continue;
        error_set(error, ERROR_USAGE, "%s: this %s file would lack the %s", options->path,
                  format->endings[0], table_label(&content->tables[table].spec).text);
        return error_remedy(error,
                            "write an .h5 file, or change --store: a .csv file holds one table, "
                            "and an .rra file the events of --event-config only with their digis");
    }
    return 0;
}

int digi_writer_check(const struct writer_options *options, struct error *error)
{
    const struct digi_format *format = format_of(options, error);
    return !format ? -1 : options->content ? check_tables(options, format, error) : 0;
}

struct digi_writer *digi_writer_open(const struct writer_options *options, struct error *error)
{
    const struct digi_format *format = format_of(options, error);
    if (!format || check_tables(options, format, error) < 0)
        return NULL;
    struct digi_writer *writer = calloc(1, format->writer->size);
    if (!writer) {
        error_no_memory(error);
        return NULL;
    }
    *writer = (struct digi_writer){
        .options = *options, .format = format, .kept = format->writer->keeps(options->content)};
    atomic_file_sweep(options->path);
    if (atomic_file_open(&writer->file, options->path, error) == 0 &&
        format->writer->start(writer, error) == 0) {
        writer->sink.ignored = ~writer->kept;
        return writer;
    }
    digi_writer_close(writer);
    return NULL;
}

/* ext4 writes faster into blocks that a file already has. Elsewhere this can mean writing zeros. */
static void reserve_blocks(struct digi_writer *writer)
{
    int descriptor = writer->file.descriptor;
    struct statfs system;
    struct stat file;
    if (fstatfs(descriptor, &system) != 0 || system.f_type != EXT4_SUPER_MAGIC ||
        fstat(descriptor, &file) != 0)
        return;
    writer->has_spare_blocks = true;
    fallocate(descriptor, FALLOC_FL_KEEP_SIZE, file.st_size, (off_t)2 * BYTES_BETWEEN_HINTS);
}

/* These are only hints: the writes and the fsync at the end report what fails. */
void digi_writer_wrote(struct digi_writer *writer, uint64_t bytes)
{
    writer->bytes_since_hints += bytes;
    if (writer->bytes_since_hints < BYTES_BETWEEN_HINTS)
        return;
    writer->bytes_since_hints = 0;
    reserve_blocks(writer);
    if (writer->options.sync)
        sync_file_range(writer->file.descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

int digi_writer_append(struct digi_writer *writer, const void *data, size_t size,
                       struct error *error)
{
    if (atomic_file_write(&writer->file, data, size, error) < 0)
        return -1;
    digi_writer_wrote(writer, size);
    return 0;
}

int digi_writer_commit(struct digi_writer *writer, const struct tallies *tallies, bool truncated,
                       uint64_t *size, struct error *error)
{
    const struct writer_methods *methods = writer->format->writer;
    struct stat status;
    if (methods->finish && methods->finish(writer, tallies, truncated, error) < 0)
        return -1;
    if (fstat(writer->file.descriptor, &status) != 0 ||
        (writer->has_spare_blocks && ftruncate(writer->file.descriptor, status.st_size) != 0))
        return error_errno(error, ERROR_WRITE, "%s: cannot write", writer->options.path);
    if (atomic_file_commit(&writer->file, writer->options.sync, error) < 0)
        return -1;
    *size = (uint64_t)status.st_size;
    return 0;
}

void digi_writer_close(struct digi_writer *writer)
{
    if (!writer)
        return;
    if (writer->format->writer->release)
        writer->format->writer->release(writer);
    atomic_file_discard(&writer->file);
    free(writer);
}
