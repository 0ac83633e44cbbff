#include "jobs/workloads/rotate/hdf5_table.h"

#include "common/text.h"
#include "jobs/workloads/rotate/header.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define VERSION_NAME "format_version"

enum {
    FORMAT_VERSION = 1,
    LONGEST_NAME = 16
};

/* Not every build of HDF5 is safe for threads. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static void enter(void)
{
    pthread_mutex_lock(&library_lock);
    /* At exit HDF5 crashes over a file that a full disk kept it from closing. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    errno = 0;
}

static int leave(int status)
{
    pthread_mutex_unlock(&library_lock);
    return status;
}

bool hdf5_is_name(const char *path)
{
    return text_ends_with(path, ".h5") || text_ends_with(path, ".hdf5");
}

static hid_t file_access(void)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* An output's partial file is locked already, and cluster file systems often have no locks. */
    H5Pset_file_locking(access, false, true);
    H5Pset_cache(access, 0, 1, 0, 1);
    return access;
}

/* Gives the name as the file spells it: in small letters, with a capital, or in capitals. */
static bool find_name(hid_t file, const char *name, char spelled[LONGEST_NAME])
{
    snprintf(spelled, LONGEST_NAME, "%s", name);
    for (char *next = spelled; H5Lexists(file, spelled, H5P_DEFAULT) <= 0; next++) {
        if (!*next)
            return false;
        *next = (char)toupper((unsigned char)*next);
    }
    return true;
}

/* Without a cache of one chunk, a compressed one would be unpacked again for each block. */
static hid_t open_with_cache(hid_t file, const char *name)
{
    hid_t column = H5Dopen2(file, name, H5P_DEFAULT), creation = H5Dget_create_plist(column);
    hsize_t chunk_rows = 0;
    if (H5Pget_nfilters(creation) > 0 && H5Pget_chunk(creation, 1, &chunk_rows) == 1) {
        hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
        H5Pset_chunk_cache(access, 1, chunk_rows * sizeof(long double), 1);
        H5Dclose(column);
        column = H5Dopen2(file, name, access);
        H5Pclose(access);
    }
    H5Pclose(creation);
    return column;
}

static int open_column(struct hdf5_table *table, size_t index, const char *name,
                       struct error *error)
{
    hid_t column = table->columns[index] = open_with_cache(table->file, name);
    hid_t type = H5Dget_type(column), space = H5Dget_space(column);
    H5T_class_t class = H5Tget_class(type);
    hsize_t rows = 0;
    bool is_column = (class == H5T_FLOAT || class == H5T_INTEGER) &&
                     H5Sget_simple_extent_ndims(space) == 1 &&
                     H5Sget_simple_extent_dims(space, &rows, NULL) == 1;
    H5Tclose(type);
    H5Sclose(space);
    if (!is_column)
        return error_set(error, ERROR_DAMAGED, "/%s is not a dataset of numbers in one dimension",
                         name);
    if (index > 0 && rows != table->row_count)
        return error_set(error, ERROR_DAMAGED, "/%s has %s row%s, but /%s has %s", name,
                         text_count(rows).text, text_plural(rows), table->form->names[0],
                         text_count(table->row_count).text);
    table->row_count = rows;
    return 0;
}

/* The narrowest form with all the columns that the file has. One that lacks /z is then refused,
 * and not taken for a file of angles. */
static const struct form *find_form(hid_t file, const struct form_choice *choice)
{
    char spelled[LONGEST_NAME];
    const struct form *const *form = choice->forms;
    for (; form[1]; form++)
        for (size_t i = form[1]->count; i < form[0]->count; i++)
            if (find_name(file, form[0]->names[i], spelled))
                return *form;
    return *form;
}

/* Tables from other programs have none. */
static int check_version(hid_t file, struct error *error)
{
    if (H5Aexists(file, VERSION_NAME) <= 0)
        return 0;
    hid_t attribute = H5Aopen(file, VERSION_NAME, H5P_DEFAULT), space = H5Aget_space(attribute);
    int version = 0;
    bool is_newer = H5Sget_simple_extent_npoints(space) == 1 &&
                    H5Aread(attribute, H5T_NATIVE_INT, &version) >= 0 && version > FORMAT_VERSION;
    H5Sclose(space);
    H5Aclose(attribute);
    if (!is_newer)
        return 0;
    error_set(error, ERROR_FOREIGN, "its format version is %d, and the newest known is %d", version,
              FORMAT_VERSION);
    return error_remedy(error,
                        "use a newer track-rotate; if another program wrote the file, remove "
                        "its attribute " VERSION_NAME);
}

/* Other programs give a dataset's unit in such an attribute. */
static int check_unit(hid_t column, const char *name, struct error *error)
{
    const char *key = H5Aexists(column, "units") > 0 ? "units" : "unit";
    hid_t attribute = H5Aopen(column, key, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    char fixed[64] = "", *variable = NULL;
    if (H5Tget_class(type) == H5T_STRING && H5Sget_simple_extent_npoints(space) == 1) {
        if (H5Tis_variable_str(type) > 0)
            H5Aread(attribute, type, &variable);
        else if (H5Tget_size(type) < sizeof fixed)
            H5Aread(attribute, type, fixed);
    }
    const char *text = variable ? variable : fixed;
    const char *unit = text_other_angle_unit((struct span){text, strchr(text, '\0')});
    H5free_memory(variable);
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    if (!unit)
        return 0;
    error_set(error, ERROR_DAMAGED, "/%s is in %s, but angles must be in radians", name, unit);
    return error_remedy(error, "convert it, and correct its attribute '%s'", key);
}

static void warn_of_left_out(const struct hdf5_table *table, char warning[LONGEST_WARNING])
{
    H5G_info_t top;
    if (H5Gget_info(table->file, &top) < 0 || top.nlinks <= table->form->count)
        return;
    uint64_t others = top.nlinks - table->form->count;
    snprintf(warning, LONGEST_WARNING, "the output leaves out %s further dataset%s",
             text_count(others).text, text_plural(others));
}

static int open_table(struct hdf5_table *table, const char *path, const struct form_choice *choice,
                      struct error *error)
{
    hid_t access = file_access();
    table->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    if (table->file < 0)
        return H5Fis_hdf5(path) > 0 ? error_set(error, ERROR_DAMAGED, "cut off or damaged")
                                    : error_set(error, ERROR_FOREIGN, "this is no HDF5 file");
    if (check_version(table->file, error) < 0)
        return -1;
    table->form = find_form(table->file, choice);
    for (size_t i = 0; i < table->form->count; i++) {
        char spelled[LONGEST_NAME];
        if (!find_name(table->file, table->form->names[i], spelled)) {
            error_set(error, ERROR_FOREIGN, "has no dataset /%s", table->form->names[i]);
            return error_remedy(error, "it needs one for each of %s; %s", choice->description,
                                choice->remedy);
        }
        if (open_column(table, i, spelled, error) < 0 ||
            check_unit(table->columns[i], spelled, error) < 0)
            return -1;
    }
    return 0;
}

int hdf5_table_open(struct hdf5_table *table, const char *path, const struct form_choice *choice,
                    char warning[LONGEST_WARNING], struct error *error)
{
    enter();
    int status = open_table(table, path, choice, error);
    if (status == 0)
        warn_of_left_out(table, warning);
    return leave(status);
}

bool hdf5_table_is_own(const char *path)
{
    enter();
    hid_t access = file_access(), file = H5Fopen(path, H5F_ACC_RDONLY, access);
    bool is_own = H5Aexists(file, VERSION_NAME) > 0 && H5Lexists(file, "phi", H5P_DEFAULT) == 0 &&
                  (H5Lexists(file, form_position.names[0], H5P_DEFAULT) > 0 ||
                   H5Lexists(file, form_matrix.names[0], H5P_DEFAULT) > 0);
    H5Fclose(file);
    H5Pclose(access);
    return leave(is_own);
}

/* Reads into `into` if that is given, else writes `from`. */
static bool transfer(hid_t column, hsize_t first, hsize_t count, double *into, const double *from)
{
    hid_t memory = H5Screate_simple(1, &count, NULL), stored = H5Dget_space(column);
    bool done =
        H5Sselect_hyperslab(stored, H5S_SELECT_SET, &first, NULL, &count, NULL) >= 0 &&
        (into ? H5Dread(column, H5T_NATIVE_DOUBLE, memory, stored, H5P_DEFAULT, into)
              : H5Dwrite(column, H5T_NATIVE_DOUBLE, memory, stored, H5P_DEFAULT, from)) >= 0;
    H5Sclose(memory);
    H5Sclose(stored);
    return done;
}

int hdf5_table_read(const struct hdf5_table *table, uint64_t first, size_t count, double *values,
                    size_t stride, struct error *error)
{
    enter();
    for (size_t i = 0; count > 0 && i < table->form->count; i++)
        if (!transfer(table->columns[i], first, count, values + i * stride, NULL))
            return leave(error_set(error, errno == EIO ? ERROR_READ : ERROR_DAMAGED,
                                   "/%s cannot be read from row %s on: it is damaged, or needs a "
                                   "filter that HDF5 lacks here",
                                   table->form->names[i], text_count(first).text));
    return leave(0);
}

static int cannot_write(struct error *error)
{
    return errno ? error_errno(error, ERROR_WRITE, "cannot write")
                 : error_set(error, ERROR_WRITE, "HDF5 cannot write");
}

static bool write_version(hid_t file)
{
    const int version = FORMAT_VERSION;
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute =
        H5Acreate2(file, VERSION_NAME, H5T_STD_I32LE, space, H5P_DEFAULT, H5P_DEFAULT);
    bool done = H5Awrite(attribute, H5T_NATIVE_INT, &version) >= 0;
    H5Aclose(attribute);
    H5Sclose(space);
    return done;
}

int hdf5_table_create(struct hdf5_table *table, const char *path, const struct form *form,
                      size_t chunk_rows, struct error *error)
{
    enter();
    hid_t access = file_access(), creation = H5Pcreate(H5P_DATASET_CREATE);
    *table = (struct hdf5_table){H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access), .form = form};
    bool done = table->file >= 0 && write_version(table->file);
    /* ext4 flushes a truncated file when it is next closed. Let that be now, while it is empty. */
    if (done)
        close(open(path, O_RDONLY | O_CLOEXEC));
    const hsize_t none = 0, unlimited = H5S_UNLIMITED, chunk = chunk_rows ? chunk_rows : 1;
    hid_t space = H5Screate_simple(1, &none, &unlimited);
    H5Pset_chunk(creation, 1, &chunk);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false);
    for (size_t i = 0; done && i < form->count; i++) {
        table->columns[i] = H5Dcreate2(table->file, form->names[i], H5T_IEEE_F64LE, space,
                                       H5P_DEFAULT, creation, H5P_DEFAULT);
        done = table->columns[i] >= 0;
    }
    H5Sclose(space);
    H5Pclose(creation);
    H5Pclose(access);
    return leave(done ? 0 : cannot_write(error));
}

int hdf5_table_append(struct hdf5_table *table, size_t count, const double *values, size_t stride,
                      struct error *error)
{
    enter();
    const hsize_t first = table->row_count, end = first + count;
    for (size_t i = 0; count > 0 && i < table->form->count; i++)
        if (H5Dset_extent(table->columns[i], &end) < 0 ||
            !transfer(table->columns[i], first, count, NULL, values + i * stride))
            return leave(cannot_write(error));
    table->row_count = end;
    return leave(0);
}

int hdf5_table_close(struct hdf5_table *table, struct error *error)
{
    if (table->file <= 0)
        return 0;
    enter();
    bool done = true;
    for (size_t i = 0; i < WIDEST_FORM; i++)
        done &= table->columns[i] <= 0 || H5Dclose(table->columns[i]) >= 0;
    done &= H5Fclose(table->file) >= 0;
    *table = (struct hdf5_table){0};
    return leave(done ? 0 : cannot_write(error));
}
