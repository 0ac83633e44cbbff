#include "jobs/workloads/rotate/input.h"

#include "jobs/workloads/rotate/text_row.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

int input_open(struct input *input, const char *path, const struct form_choice *choice,
               const atomic_bool *stop, struct error *error)
{
    *input = (struct input){0};
    if (line_reader_open(&input->reader, strcmp(path, "-") == 0 ? NULL : path, stop, error) < 0)
        return -1;
    input->name = input->reader.name;
    input->is_open = true;
    struct stat status;
    input->size = fstat(input->reader.descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
    input->is_hdf5 = hdf5_is_name(path);
    if (input->is_hdf5) {
        if (hdf5_table_open(&input->table, path, choice, input->warning, error) < 0)
            return error_prefix(error, "%s", path);
        input->form = input->table.form;
        return 0;
    }
    struct span row;
    int found =
        text_layout_find(&input->layout, &input->reader, choice, &row, input->warning, error);
    if (found > 0)
        input->waiting_row = row;
    input->form = input->layout.form;
    return found < 0 ? -1 : 0;
}

void input_close(struct input *input)
{
    if (!input->is_open)
        return;
    struct error ignored;
    hdf5_table_close(&input->table, &ignored);
    line_reader_close(&input->reader);
    input->is_open = false;
}

static int next_row(struct input *input, struct span *row, struct error *error)
{
    *row = input->waiting_row;
    input->waiting_row.start = NULL;
    int found = row->start != NULL;
    while (!found && (found = line_reader_next(&input->reader, row, error)) > 0)
        found = line_has_content(*row);
    return found < 0 ? error_prefix(error, "%s: line %" PRIu64, input->name, input->reader.line)
                     : found;
}

static int keep_row(struct piece *piece, struct span row, uint64_t number, struct error *error)
{
    size_t used = piece->count ? piece->lines[piece->count - 1].end : 0;
    size_t length = (size_t)(row.end - row.start);
    if (used + length > piece->text_capacity || !piece->text) {
        size_t capacity = 2 * (used + length) + LONGEST_LINE;
        char *text = realloc(piece->text, capacity);
        if (!text)
            return error_no_memory(error);
        piece->text = text;
        piece->text_capacity = capacity;
    }
    memcpy(piece->text + used, row.start, length);
    piece->lines[piece->count++] = (struct piece_line){used + length, number};
    return 0;
}

static int take_lines(struct input *input, struct piece *piece, size_t wanted, struct error *error)
{
    if (piece->line_capacity < wanted) {
        free(piece->lines);
        piece->lines = malloc(wanted * sizeof *piece->lines);
        piece->line_capacity = piece->lines ? wanted : 0;
        if (!piece->lines)
            return error_no_memory(error);
    }
    int found = 0;
    for (struct span row; piece->count < wanted && (found = next_row(input, &row, error)) > 0;) {
        if (keep_row(piece, row, input->reader.line, error) < 0)
            return -1;
        if (!input->layout.decimal_mark)
            input->layout.decimal_mark = text_row_decimal_mark(&input->layout, row);
    }
    piece->layout = input->layout;
    input->bytes = input->reader.bytes;
    return found < 0 ? -1 : 0;
}

static int take_columns(struct input *input, struct piece *piece, size_t wanted, double *values,
                        size_t stride, struct error *error)
{
    uint64_t total = input->table.row_count, left = total - input->rows;
    piece->count = left < wanted ? (size_t)left : wanted;
    if (hdf5_table_read(&input->table, input->rows, piece->count, values, stride, error) < 0)
        return error_prefix(error, "%s", input->name);
    double part = total ? (double)(input->rows + piece->count) / (double)total : 1;
    input->bytes = (uint64_t)(part * (double)input->size);
    return 0;
}

int input_take(struct input *input, struct piece *piece, size_t wanted, double *values,
               size_t stride, struct error *error)
{
    piece->count = 0;
    piece->first_row = input->rows;
    int status = input->is_hdf5 ? take_columns(input, piece, wanted, values, stride, error)
                                : take_lines(input, piece, wanted, error);
    input->rows += piece->count;
    return status;
}

size_t first_row_not_finite(const double *values, size_t columns, size_t count, size_t stride)
{
    for (const double *column = values; column < values + columns * stride; column += stride) {
        /* Zero times a number is zero only if that is finite. This loop runs in vectors. */
        double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
        for (size_t row = 0; row < count; row++)
            sum += 0 * column[row];
        for (size_t row = 0; sum != 0 && row < count; row++)
            count = isfinite(column[row]) ? count : row;
    }
    return count;
}

static int check_columns(const struct input *input, const struct piece *piece, const double *values,
                         size_t stride, struct error *error)
{
    size_t row = first_row_not_finite(values, input->form->count, piece->count, stride), column = 0;
    if (row == piece->count)
        return 0;
    while (isfinite(values[column * stride + row]))
        column++;
    error_set(error, ERROR_DAMAGED, "%s is %g, which is not finite", input->form->names[column],
              values[column * stride + row]);
    return input_blame(input, piece, row, error);
}

int input_decode(const struct input *input, const struct piece *piece, double *values,
                 size_t stride, struct error *error)
{
    if (input->is_hdf5)
        return check_columns(input, piece, values, stride, error);
    struct span line = {piece->text, piece->text};
    for (size_t row = 0; row < piece->count; row++) {
        line = (struct span){line.end, piece->text + piece->lines[row].end};
        if (text_row_read(&piece->layout, line, values + row, stride, error) < 0)
            return input_blame(input, piece, row, error);
    }
    return 0;
}

int input_blame(const struct input *input, const struct piece *piece, size_t row,
                struct error *error)
{
    return input->is_hdf5
               ? error_prefix(error, "%s: index %" PRIu64, input->name, piece->first_row + row)
               : error_prefix(error, "%s: line %" PRIu64, input->name, piece->lines[row].number);
}

void piece_free(struct piece *piece)
{
    free(piece->text);
    free(piece->lines);
    *piece = (struct piece){0};
}
