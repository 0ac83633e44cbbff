#include "jobs/workloads/rotate/hdf5_table.h"

#include "common/text.h"
#include "jobs/workloads/rotate/header.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

#define VERSION_NAME "format_version"

enum {
    FORMAT_VERSION = 1,
    LONGEST_NAME = 16
};

/* Not every build of HDF5 is safe for threads. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

/* Call `leave` after a failure too. */
static int enter(struct error *error)
{
    pthread_mutex_lock(&library_lock);
    return hdf5_enter(error);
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
    uint64_t version = 0;
    if (attribute_read_number(file, VERSION_NAME, &version) < 0 || version <= FORMAT_VERSION)
        return 0;
    error_set(error, ERROR_FOREIGN, "its format version is %s, and the newest known is %d",
              text_count(version).text, FORMAT_VERSION);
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
    table->file = hdf5_open(path, 0, error);
    if (table->file < 0)
        return error->kind == ERROR_DAMAGED && H5Fis_hdf5(path) <= 0
                   ? error_set(error, ERROR_FOREIGN, "this is no HDF5 file")
                   : -1;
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
    int status = enter(error) < 0 ? -1 : open_table(table, path, choice, error);
    if (status == 0)
        warn_of_left_out(table, warning);
    return leave(status);
}

bool hdf5_table_is_own(const char *path, struct error *error)
{
    hid_t file = enter(error) < 0 ? -1 : hdf5_open(path, 0, error);
    if (file < 0)
        return leave(false);
    bool is_own = H5Aexists(file, VERSION_NAME) > 0 && H5Lexists(file, "phi", H5P_DEFAULT) == 0 &&
                  (H5Lexists(file, form_position.names[0], H5P_DEFAULT) > 0 ||
                   H5Lexists(file, form_matrix.names[0], H5P_DEFAULT) > 0);
    H5Fclose(file);
    return leave(is_own);
}

static bool read_doubles(hid_t column, hsize_t first, hsize_t count, double *values)
{
    hid_t memory = H5Screate_simple(1, &count, NULL), stored = H5Dget_space(column);
    bool done = H5Sselect_hyperslab(stored, H5S_SELECT_SET, &first, NULL, &count, NULL) >= 0 &&
                H5Dread(column, H5T_NATIVE_DOUBLE, memory, stored, H5P_DEFAULT, values) >= 0;
    H5Sclose(memory);
    H5Sclose(stored);
    return done;
}

int hdf5_table_read(const struct hdf5_table *table, uint64_t first, size_t count, double *values,
                    size_t stride, struct error *error)
{
    if (enter(error) < 0)
        return leave(-1);
    for (size_t i = 0; count > 0 && i < table->form->count; i++)
        if (!read_doubles(table->columns[i], first, count, values + i * stride))
            return leave(error_set(error, errno == EIO ? ERROR_READ : ERROR_DAMAGED,
                                   "/%s cannot be read from row %s on: it is damaged, or needs a "
                                   "filter that HDF5 lacks here",
                                   table->form->names[i], text_count(first).text));
    return leave(0);
}

int hdf5_table_create(struct hdf5_table *table, const char *path, const struct form *form,
                      size_t chunk_rows, struct error *error)
{
    *table =
        (struct hdf5_table){enter(error) < 0 ? -1 : hdf5_create(path, true, error), .form = form};
    if (table->file < 0)
        return leave(-1);
    const int version = FORMAT_VERSION;
    int status =
        attribute_write(table->file, VERSION_NAME, H5T_STD_I32LE, H5Screate(H5S_SCALAR), &version);
    for (size_t i = 0; status == 0 && i < form->count; i++)
        status = column_create(&table->written[i], table->file, form->names[i], H5T_IEEE_F64LE,
                               chunk_rows ? chunk_rows : 1, false);
    return leave(status < 0 ? hdf5_cannot_write(error) : 0);
}

int hdf5_table_append(struct hdf5_table *table, size_t count, const double *values, size_t stride,
                      struct error *error)
{
    for (size_t i = 0; count > 0 && i < table->form->count; i++)
        column_add_to_checksum(&table->written[i], values + i * stride, count);
    if (enter(error) < 0)
        return leave(-1);
    for (size_t i = 0; count > 0 && i < table->form->count; i++)
        if (column_append(&table->written[i], values + i * stride, count) < 0)
            return leave(hdf5_cannot_write(error));
    table->row_count += count;
    return leave(0);
}

int hdf5_table_close(struct hdf5_table *table, struct error *error)
{
    if (table->file <= 0)
        return 0;
    /* Without memory the file stays open: the program is about to end, and HDF5 would crash. */
    if (enter(error) < 0)
        return leave(-1);
    bool done = true;
    for (size_t i = 0; i < WIDEST_FORM; i++) {
        done &= table->columns[i] <= 0 || H5Dclose(table->columns[i]) >= 0;
        done &= table->written[i].dataset <= 0 || column_finish(&table->written[i]) == 0;
    }
    done &= H5Fclose(table->file) >= 0;
    *table = (struct hdf5_table){0};
    return leave(done ? 0 : hdf5_cannot_write(error));
}
