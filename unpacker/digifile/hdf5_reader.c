#include "common/text.h"
#include "unpacker/digifile/hdf5_attributes.h"
#include "unpacker/digifile/hdf5_column.h"
#include "unpacker/digifile/hdf5_layout.h"
#include "unpacker/digifile/reader.h"
#include "unpacker/rules/cabling.h"

enum {
    CHUNK_CACHE_BYTES = 2 * MAX_CHUNK_ROWS * sizeof(uint32_t)
};

struct hdf5_reader {
    struct digi_reader base;
    struct hdf5_file file;
    uint64_t timeslice[TIMESLICE_COLUMNS]; /* the current row */
    uint64_t digis_left;                   /* in it */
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

static int check_intact(struct column *column, const char *path, struct error *error)
{
    return column_is_intact(column) ? 0 : damaged(path, "does not match its checksum", error);
}

static int read_description(struct hdf5_reader *reader, struct error *error)
{
    json_t *description = reader->base.description = attributes_read(reader->file.id);
    if (!description)
        return unreadable("an attribute of /", error);
    json_int_t version = json_integer_value(json_object_get(description, "format_version"));
    const char *format = json_string_value(json_object_get(description, "format"));
    if (version < 1 || !format || strcmp(format, HDF5_FORMAT_NAME) != 0)
        return error_set(error, ERROR_FOREIGN, "not a digi file, but some other HDF5 file");
    if (version <= HDF5_FORMAT_VERSION)
        return 0;
    error_set(error, ERROR_FOREIGN, "its format version is %lld, and the newest known is %d",
              version, HDF5_FORMAT_VERSION);
    return error_remedy(error, "use a newer cbmunpack");
}

static int read_addresses(struct hdf5_reader *reader, struct column *column, struct error *error)
{
    struct buffer *addresses = &reader->base.addresses;
    if (column_open(column, reader->file.id, MODULE_ADDRESSES) < 0 ||
        column->item_size != sizeof(uint32_t) || column->rows > MAX_MODULES)
        return unreadable(MODULE_ADDRESSES, error);
    reader->base.module_count = column->rows;
    if (buffer_reserve(addresses, column->rows * sizeof(uint32_t), error) < 0)
        return -1;
    if (column_read(column, addresses->data, column->rows) < 0)
        return unreadable(MODULE_ADDRESSES, error);
    return check_intact(column, MODULE_ADDRESSES, error);
}

static int open_columns(struct hdf5_reader *reader, struct error *error)
{
    for (enum digi_column i = 0; i < DIGI_COLUMNS; i++)
        if (column_open(&reader->file.digis[i], reader->file.id, digi_paths[i]) < 0 ||
            reader->file.digis[i].item_size != digi_item_size(i, reader->base.module_count))
            return unreadable(digi_paths[i], error);
        else if (reader->file.digis[i].rows != reader->file.digis[0].rows)
            return damaged(digi_paths[i], "has the wrong length", error);
    for (int i = 0; i < TIMESLICE_COLUMNS; i++)
        if (column_open(&reader->file.timeslices[i], reader->file.id, timeslice_paths[i]) < 0 ||
            reader->file.timeslices[i].item_size != sizeof(uint64_t))
            return unreadable(timeslice_paths[i], error);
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
    return status < 0 ? -1 : open_columns(reader, error);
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
    for (int i = 0; i < TIMESLICE_COLUMNS; i++)
        if (check_intact(&reader->file.timeslices[i], timeslice_paths[i], error) < 0)
            return -1;
    if (reader->file.digis[0].rows_read != reader->file.digis[0].rows)
        return damaged("/digis", "has rows that belong to no timeslice", error);
    for (int i = 0; i < DIGI_COLUMNS; i++)
        if (check_intact(&reader->file.digis[i], digi_paths[i], error) < 0)
            return -1;
    for (size_t i = 0; i < sizeof small_groups / sizeof *small_groups; i++)
        if (H5Literate_by_name(reader->file.id, small_groups[i], H5_INDEX_NAME, H5_ITER_INC, NULL,
                               check_member, NULL, H5P_DEFAULT) < 0)
            return damaged(small_groups[i], "does not match its checksums", error);
    return 0;
}

static int enter_timeslice(struct hdf5_reader *reader, struct error *error)
{
    for (int i = 0; i < TIMESLICE_COLUMNS; i++)
        if (column_read(&reader->file.timeslices[i], &reader->timeslice[i], 1) < 0)
            return unreadable(timeslice_paths[i], error);
    const struct column *digis = &reader->file.digis[0];
    reader->digis_left = reader->timeslice[TIMESLICE_COUNT];
    if (reader->timeslice[TIMESLICE_FIRST] != digis->rows_read ||
        reader->digis_left > digis->rows - digis->rows_read)
        return damaged("/timeslices", "does not fit /digis", error);
    return 0;
}

static int read_digis(struct hdf5_reader *reader, struct digis *digis, size_t count,
                      struct error *error)
{
    if (digis_reserve(digis, count, error) < 0)
        return -1;
    void *const items[DIGI_COLUMNS] = {digis->time, digis->channel, digis->adc, digis->module};
    for (int i = 0; i < DIGI_COLUMNS; i++)
        if (column_read(&reader->file.digis[i], items[i], count) < 0)
            return unreadable(digi_paths[i], error);
    if (reader->file.digis[DIGI_MODULE].item_size == 1)
        for (size_t i = count; i-- > 0;)
            digis->module[i] = ((const uint8_t *)digis->module)[i];
    for (size_t i = 0; i < count; i++)
        if (digis->module[i] >= reader->base.module_count)
            return damaged(digi_paths[DIGI_MODULE], "names a module that does not exist", error);
    digis->count = count;
    return 0;
}

static int next(struct digi_reader *base, struct batch *batch, struct error *error)
{
    struct hdf5_reader *reader = (struct hdf5_reader *)base;
    hdf5_enter();
    if (reader->digis_left == 0) {
        if (reader->file.timeslices[0].rows_read == reader->file.timeslices[0].rows)
            return check_at_end(reader, error);
        if (enter_timeslice(reader, error) < 0)
            return -1;
    }
    size_t count = reader->digis_left < BATCH_DIGIS ? reader->digis_left : BATCH_DIGIS;
    reader->digis_left -= count;
    batch->timeslice_index = reader->timeslice[TIMESLICE_INDEX];
    batch->timeslice_start = reader->timeslice[TIMESLICE_START];
    batch->ends_timeslice = reader->digis_left == 0;
    return read_digis(reader, &batch->digis, count, error) < 0 ? -1 : 1;
}

static void release(struct digi_reader *base)
{
    struct hdf5_reader *reader = (struct hdf5_reader *)base;
    hdf5_file_close(&reader->file);
}

const struct reader_format hdf5_reader_format = {"hdf5", sizeof(struct hdf5_reader), start, next,
                                                 release};
