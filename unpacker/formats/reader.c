#include "unpacker/formats/reader.h"

#include "common/text.h"
#include "unpacker/source/file_kind.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct reader_format *format_of(const char *path, struct error *error)
{
    struct stat status = {0};
    if (strcmp(path, "-") != 0 && (stat(path, &status) != 0 || access(path, R_OK) != 0)) {
        error_errno(error, ERROR_MISSING_INPUT, "%s: cannot open", path);
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        error_set(error, ERROR_MISSING_INPUT, "%s: it is not a regular file", path);
        if (!S_ISDIR(status.st_mode))
            error_remedy(error, "a digi file cannot come through a pipe or as -; give its name");
        return NULL;
    }
    const struct file_signature *signature = file_signature_at(path);
    if (signature->kind == FILE_HDF5)
        return &hdf5_reader_format;
    if (signature->kind == FILE_RRA)
        return &rra_reader_format;
    if (signature->kind == FILE_CSV)
        return &csv_reader_format;
    if (status.st_size == 0) {
        error_set(error, ERROR_TRUNCATED, "%s: the file is empty", path);
        return NULL;
    }
    if (signature->kind == FILE_ARCHIVE && status.st_size < TYPED_BYTES) {
        error_set(error, ERROR_TRUNCATED, "%s: cut off in the header, at byte %d", path,
                  (int)status.st_size);
        return NULL;
    }
    error_set(error, ERROR_FOREIGN, "%s: not a digi file%s%s", path,
              signature->description ? ", but " : "",
              signature->description ? signature->description : "");
    if (signature->kind == FILE_ARCHIVE)
        error_remedy(error, "'cbmunpack unpack' makes a digi file of it");
    if (!signature->description)
        error_remedy(error, "if it is CSV, give it the header " CSV_HEADER);
    return NULL;
}

struct digi_reader *digi_reader_open(const char *path, struct error *error)
{
    const struct reader_format *format = format_of(path, error);
    if (!format)
        return NULL;
    struct digi_reader *reader = calloc(1, format->reader_size);
    if (!reader) {
        error_no_memory(error);
        return NULL;
    }
    *reader = (struct digi_reader){.path = path, .format = format};
    if (format->start(reader, error) == 0)
        return reader;
    error_prefix(error, "%s", path);
    digi_reader_close(reader);
    return NULL;
}

int digi_reader_next(struct digi_reader *reader, struct batch *batch, struct error *error)
{
    batch->pulser.count = batch->events.count = 0;
    int status = reader->format->next(reader, batch, error);
    return status < 0 ? error_prefix(error, "%s", reader->path) : status;
}

int digi_reader_links(struct digi_reader *reader, struct link_tables *tables, struct error *error)
{
    int status = reader->format->links(reader, tables, error);
    return status < 0 ? error_prefix(error, "%s", reader->path) : 0;
}

int digi_reader_show_modules(struct digi_reader *reader, const struct module_table *modules,
                             struct error *error)
{
    size_t known = reader->module_count;
    if (buffer_reserve(&reader->addresses, modules->count * sizeof(uint32_t), error) < 0)
        return -1;
    memcpy((uint32_t *)reader->addresses.data + known, modules->addresses + known,
           (modules->count - known) * sizeof(uint32_t));
    reader->module_count = modules->count;
    return 0;
}

int digi_reader_refuse_version(uint64_t version, int newest, struct error *error)
{
    error_set(error, ERROR_FOREIGN, "its format version is %s, and the newest known is %d",
              text_count(version).text, newest);
    return error_remedy(error, "use a newer cbmunpack");
}

void digi_reader_close(struct digi_reader *reader)
{
    if (!reader)
        return;
    reader->format->release(reader);
    json_decref(reader->description);
    json_decref(reader->settings);
    json_decref(reader->header);
    buffer_free(&reader->addresses);
    free(reader);
}

int digi_reader_count(struct digi_reader *reader, struct counters *counters, struct error *error)
{
    struct batch batch = {0};
    int status = 0;
    while ((status = digi_reader_next(reader, &batch, error)) > 0) {
        counters->of[COUNT_DIGIS] += batch.digis.count;
        counters->of[COUNT_PULSER_DIGIS] += batch.pulser.count;
        counters->of[COUNT_TIMESLICES] += batch.ends_timeslice;
    }
    batch_free(&batch);
    return status;
}
