#include "unpacker/formats/hdf5/hdf5_column.h"

#include "unpacker/formats/hdf5/hdf5_attributes.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h> /* makes XXH3 use the widest vectors at hand */
#endif

#define CHECKSUM_NAME "xxh3_64"

enum {
    BEST_DEFLATE_RATIO = 1032
};

void hdf5_enter(void)
{
    /* HDF5 crashes at exit if it has a file that it could not close, as on a full disk. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    errno = 0;
}

hid_t hdf5_file_access(size_t chunk_cache_bytes)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* A whole file never changes, and many cluster file systems have no locks. */
    H5Pset_file_locking(access, false, true);
    H5Pset_cache(access, 0, 521, chunk_cache_bytes, 1);
    return access;
}

static hid_t stored_type(enum item_type type)
{
    const hid_t types[ITEM_TYPES] = {H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE,
                                     H5T_IEEE_F64LE};
    return types[type];
}

static int start_rows(struct column *column)
{
    column->item_size = H5Tget_size(stored_type(column->type));
    column->checksum = XXH3_createState();
    return column->checksum && XXH3_64bits_reset(column->checksum) == XXH_OK ? 0 : -1;
}

int column_create(struct column *column, hid_t file, const char *path, enum item_type type,
                  size_t chunk_rows, bool compress)
{
    hid_t space = H5Screate_simple(1, &(hsize_t){0}, &(hsize_t){H5S_UNLIMITED});
    hid_t links = H5Pcreate(H5P_LINK_CREATE), layout = H5Pcreate(H5P_DATASET_CREATE);
    *column = (struct column){.path = path, .type = type};
    if (H5Pset_create_intermediate_group(links, 1) >= 0 &&
        H5Pset_chunk(layout, 1, &(hsize_t){chunk_rows}) >= 0 &&
        H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER) >= 0 &&
        (!compress || (H5Pset_shuffle(layout) >= 0 && H5Pset_deflate(layout, 1) >= 0)))
        column->dataset =
            H5Dcreate2(file, path, stored_type(type), space, links, layout, H5P_DEFAULT);
    H5Pclose(layout);
    H5Pclose(links);
    H5Sclose(space);
    return column->dataset > 0 ? start_rows(column) : -1;
}

void column_add_to_checksum(struct column *column, const void *items, size_t count)
{
    XXH3_64bits_update(column->checksum, items, count * column->item_size);
}

/* Writes from `source`, or reads to `target`. */
static int transfer(const struct column *column, hsize_t first, hsize_t count, const void *source,
                    void *target)
{
    hid_t type = stored_type(column->type);
    hid_t memory = H5Screate_simple(1, &count, NULL), rows = H5Dget_space(column->dataset);
    herr_t status = H5Sselect_hyperslab(rows, H5S_SELECT_SET, &first, NULL, &count, NULL);
    if (status >= 0)
        status = source ? H5Dwrite(column->dataset, type, memory, rows, H5P_DEFAULT, source)
                        : H5Dread(column->dataset, type, memory, rows, H5P_DEFAULT, target);
    H5Sclose(rows);
    H5Sclose(memory);
    return status < 0 ? -1 : 0;
}

static int extend(struct column *column, size_t count)
{
    column->rows += count;
    return H5Dset_extent(column->dataset, &(hsize_t){column->rows}) < 0 ? -1 : 0;
}

static int write_rows(struct column *column, const void *items, size_t count)
{
    if (count == 0)
        return 0;
    return extend(column, count) < 0 ? -1
                                     : transfer(column, column->rows - count, count, items, NULL);
}

static int write_held(struct column *column)
{
    size_t count = column->held_rows;
    column->held_rows = 0;
    return write_rows(column, column->held.data, count);
}

int column_append(struct column *column, const void *items, size_t count)
{
    const size_t size = column->item_size, block_rows = WRITE_BLOCK_BYTES / size;
    struct error no_memory;
    if (buffer_reserve(&column->held, WRITE_BLOCK_BYTES, &no_memory) < 0)
        return -1;
    for (size_t done = 0, rows = 0; done < count; done += rows) {
        const char *next = (const char *)items + done * size;
        if (column->held_rows == 0 && count - done >= block_rows) {
            rows = (count - done) / block_rows * block_rows;
            if (write_rows(column, next, rows) < 0)
                return -1;
            continue;
        }
        rows = MIN(count - done, block_rows - column->held_rows);
        memcpy((char *)column->held.data + column->held_rows * size, next, rows * size);
        column->held_rows += rows;
        if (column->held_rows == block_rows && write_held(column) < 0)
            return -1;
    }
    return 0;
}

int column_append_chunk(struct column *column, const void *bytes, size_t size, size_t rows)
{
    hsize_t first = column->rows;
    if (extend(column, rows) < 0)
        return -1;
    return H5Dwrite_chunk(column->dataset, H5P_DEFAULT, 0, &first, size, bytes) < 0 ? -1 : 0;
}

int column_finish(struct column *column)
{
    int status = write_held(column);
    if (status == 0)
        status = attribute_write_number(column->dataset, CHECKSUM_NAME,
                                        XXH3_64bits_digest(column->checksum));
    return column_close(column) < 0 ? -1 : status;
}

int column_save(hid_t file, const char *path, enum item_type type, const void *items, size_t count)
{
    struct column column;
    if (column_create(&column, file, path, type, count ? count : 1, false) < 0 ||
        column_append(&column, items, count) < 0) {
        column_close(&column);
        return -1;
    }
    column_add_to_checksum(&column, items, count);
    return column_finish(&column);
}

/* HDF5 makes up the rows that a dataset claims and does not store, however many. */
static bool could_hold(hid_t dataset, hsize_t rows)
{
    hid_t file = H5Iget_file_id(dataset);
    hsize_t bytes = 0;
    H5Fget_filesize(file, &bytes);
    H5Fclose(file);
    return rows / BEST_DEFLATE_RATIO <= bytes;
}

int column_open(struct column *column, hid_t file, const char *path)
{
    *column = (struct column){.path = path, .dataset = H5Dopen2(file, path, H5P_DEFAULT)};
    if (column->dataset < 0)
        return -1;
    hid_t type = H5Dget_type(column->dataset), space = H5Dget_space(column->dataset);
    hsize_t rows = 0;
    while (column->type < ITEM_TYPES && H5Tequal(type, stored_type(column->type)) <= 0)
        column->type++;
    bool fits = column->type < ITEM_TYPES && H5Sget_simple_extent_ndims(space) == 1 &&
                H5Sget_simple_extent_dims(space, &rows, NULL) == 1 &&
                could_hold(column->dataset, rows);
    H5Sclose(space);
    H5Tclose(type);
    column->rows = rows;
    return fits ? start_rows(column) : -1;
}

int column_read(struct column *column, void *items, size_t count)
{
    if (count > column->rows - column->rows_read ||
        (count > 0 && transfer(column, column->rows_read, count, NULL, items) < 0))
        return -1;
    column->rows_read += count;
    column_add_to_checksum(column, items, count);
    return 0;
}

bool column_is_intact(struct column *column)
{
    uint64_t items[1024], stored = 0;
    for (uint64_t left = 0; (left = column->rows - column->rows_read);)
        if (column_read(column, items, left < 1024 ? left : 1024) < 0)
            return false;
    return attribute_read_number(column->dataset, CHECKSUM_NAME, &stored) == 0 &&
           stored == XXH3_64bits_digest(column->checksum);
}

int column_close(struct column *column)
{
    herr_t status = column->dataset > 0 ? H5Dclose(column->dataset) : 0;
    XXH3_freeState(column->checksum);
    buffer_free(&column->held);
    *column = (struct column){0};
    return status < 0 ? -1 : 0;
}
