/* Columns in an HDF5 file: one dataset of one dimension each, at its top. Any thread may call. */
#ifndef CBM_ROTATE_HDF5_TABLE_H
#define CBM_ROTATE_HDF5_TABLE_H

#include "common/compute/hdf5_column.h"
#include "jobs/workloads/rotate/form.h"

#include <stdbool.h>
#include <stdint.h>

/* Starts as {0}. The messages of failures do not name the file. */
struct hdf5_table {
    hid_t file, columns[WIDEST_FORM]; /* those that are read */
    struct column written[WIDEST_FORM];
    const struct form *form;
    uint64_t row_count;
};

/* Whether a file of that name holds such a table. */
bool hdf5_is_name(const char *path);

/* Whether hdf5_table_create made that file. */
bool hdf5_table_is_own(const char *path, struct error *error);

/* `warning` stays empty unless the file has further datasets. */
int hdf5_table_open(struct hdf5_table *table, const char *path, const struct form_choice *choice,
                    char warning[LONGEST_WARNING], struct error *error);
/* Column c goes to `values + c * stride`. */
int hdf5_table_read(const struct hdf5_table *table, uint64_t first, size_t count, double *values,
                    size_t stride, struct error *error);

int hdf5_table_create(struct hdf5_table *table, const char *path, const struct form *form,
                      size_t chunk_rows, struct error *error);
int hdf5_table_append(struct hdf5_table *table, size_t count, const double *values, size_t stride,
                      struct error *error);

/* Needed after a failure too. Fails if what was written cannot be flushed. */
int hdf5_table_close(struct hdf5_table *table, struct error *error);

#endif
