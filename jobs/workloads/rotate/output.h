/* Rows to a text or an HDF5 file. Any number of threads encode their blocks side by side; one at a
 * time then writes. */
#ifndef CBM_ROTATE_OUTPUT_H
#define CBM_ROTATE_OUTPUT_H

#include "common/compute/output_file.h"
#include "common/overwrite.h"
#include "jobs/workloads/rotate/hdf5_table.h"
#include "jobs/workloads/rotate/rows.h"

/* Starts as {0}. */
struct output {
    const char *name;
    char separator; /* 0 for HDF5 */
    struct atomic_file file;
    struct hdf5_table table;
    uint64_t bytes;
};

/* Starts as {0}, and can be used again. */
struct encoded {
    char *text;
    size_t size, capacity;
};

/* NULL is standard output. The name's ending decides the format. */
int output_open(struct output *output, const char *path, struct error *error);
int output_encode(const struct output *output, const struct rows *rows, struct encoded *encoded,
                  struct error *error);
/* Must be called at least once, if only without rows. */
int output_write(struct output *output, const struct rows *rows, const struct encoded *encoded,
                 struct error *error);
/* Gives the file its name. */
int output_commit(struct output *output, bool sync, struct error *error);
/* Removes a file that was not committed. Needed in every case. */
void output_close(struct output *output);

/* Whether it holds positions or matrices, in the form in which they are written here. */
bool is_rotated_output(const struct old_file *file);
bool is_summary(const struct old_file *file);

#endif
