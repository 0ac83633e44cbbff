#include "jobs/workloads/rotate/output.h"

#include "common/compute/number_text.h"
#include "common/compute/summary.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char separator_for(const char *path)
{
    return path && text_ends_with(path, ".csv") ? ',' : ' ';
}

int output_open(struct output *output, const char *path, struct error *error)
{
    *output = (struct output){.name = path ? path : "standard output"};
    if (path && hdf5_is_name(path))
        return atomic_file_open(&output->file, path, error);
    output->separator = separator_for(path);
    return output_file_open(&output->file, path ? path : "-", error);
}

int output_encode(const struct output *output, const struct rows *rows, struct encoded *encoded,
                  struct error *error)
{
    encoded->size = 0;
    if (!output->separator || rows->count == 0)
        return 0;
    const size_t columns = rows_output_columns(rows);
    const size_t longest = rows->count * columns * (LONGEST_NUMBER + 1);
    if (encoded->capacity < longest) {
        free(encoded->text);
        encoded->text = malloc(longest);
        encoded->capacity = encoded->text ? longest : 0;
        if (!encoded->text)
            return error_no_memory(error);
    }
    const double *values = rows_output(rows);
    char *next = encoded->text;
    for (size_t row = 0; row < rows->count; row++) {
        for (size_t column = 0; column < columns; column++) {
            /* Adding zero turns -0 into 0. */
            next = number_write(next, values[column * rows->stride + row] + 0.0);
            *next++ = output->separator;
        }
        next[-1] = '\n';
    }
    encoded->size = (size_t)(next - encoded->text);
    return 0;
}

int output_write(struct output *output, const struct rows *rows, const struct encoded *encoded,
                 struct error *error)
{
    if (output->separator) {
        output->bytes += encoded->size;
        return atomic_file_write(&output->file, encoded->text, encoded->size, error);
    }
    struct hdf5_table *table = &output->table;
    const struct form *form = rows->operation == MAKE_MATRICES ? &form_matrix : &form_position;
    /* A block is then a whole chunk, which HDF5 writes without a copy. */
    if ((!table->form &&
         hdf5_table_create(table, output->file.partial_path, form, rows->count, error) < 0) ||
        hdf5_table_append(table, rows->count, rows_output(rows), rows->stride, error) < 0)
        return error_prefix(error, "%s", output->name);
    return 0;
}

int output_commit(struct output *output, bool sync, struct error *error)
{
    if (hdf5_table_close(&output->table, error) < 0)
        return error_prefix(error, "%s", output->name);
    struct stat status;
    if (!output->separator && fstat(output->file.descriptor, &status) == 0)
        output->bytes = (uint64_t)status.st_size;
    return output_file_commit(&output->file, sync, error);
}

void output_close(struct output *output)
{
    struct error ignored;
    hdf5_table_close(&output->table, &ignored);
    output_file_close(&output->file);
    *output = (struct output){0};
}

/* Text has no mark of its maker, so its first row must be one that output_encode writes. */
static bool starts_with_own_row(const char *text, char separator)
{
    for (size_t columns = 1;; columns++) {
        char *end = NULL, own[LONGEST_NUMBER + 1];
        size_t length = (size_t)(number_write(own, strtod(text, &end)) - own);
        if (end != text + length || memcmp(own, text, length) != 0)
            return false;
        if (*end != separator)
            return *end == '\n' && (columns == form_position.count || columns == form_matrix.count);
        text = end + 1;
    }
}

bool is_rotated_output(const struct old_file *file)
{
    return hdf5_is_name(file->path) ? hdf5_table_is_own(file->path, file->error)
                                    : starts_with_own_row(file->head, separator_for(file->path));
}

bool is_summary(const struct old_file *file)
{
    return is_summary_of(file, "track-rotate");
}
