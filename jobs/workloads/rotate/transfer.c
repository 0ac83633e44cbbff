#include "jobs/workloads/rotate/transfer.h"

#include "common/text.h"

#include <math.h>
#include <stdlib.h>

/* Lets a matrix pass that was typed with two or three digits. */
static const double ROTATION_TOLERANCE = 0.02;

int transfer_open(struct transfer *transfer, struct error *error)
{
    const struct transfer_paths *paths = transfer->paths;
    if (input_open(&transfer->input, paths->input,
                   paths->matrices ? &positions_choice : &tracks_choice, transfer->stop,
                   error) < 0 ||
        (paths->matrices && input_open(&transfer->matrices, paths->matrices, &matrices_choice,
                                       transfer->stop, error) < 0))
        return -1;
    transfer->operation = paths->matrices                        ? APPLY_MATRICES
                          : transfer->input.form == &form_angles ? MAKE_MATRICES
                                                                 : ROTATE_BY_ANGLES;
    return output_open(&transfer->output, paths->output, error);
}

void transfer_close(struct transfer *transfer)
{
    input_close(&transfer->input);
    input_close(&transfer->matrices);
    output_close(&transfer->output);
}

static bool is_orthogonal(const double *elements, size_t stride)
{
    for (size_t i = 0; i < 3; i++) {
        for (size_t j = i; j < 3; j++) {
            double product = 0;
            for (size_t k = 0; k < 3; k++)
                product += elements[(3 * i + k) * stride] * elements[(3 * j + k) * stride];
            if (!(fabs(product - (i == j)) <= ROTATION_TOLERANCE))
                return false;
        }
    }
    return true;
}

static double *matrix_columns(const struct block *block)
{
    return block->lane.rows.values + form_position.count * block->lane.rows.stride;
}

static int decode_matrices(const struct transfer *transfer, struct block *block,
                           struct error *error)
{
    const size_t stride = block->lane.rows.stride;
    double *columns = matrix_columns(block);
    if (input_decode(&transfer->matrices, &block->matrices, columns, stride, error) < 0)
        return -1;
    for (size_t row = 0; transfer->inverse && row < block->matrices.count; row++) {
        if (!is_orthogonal(columns + row, stride)) {
            error_set(error, ERROR_DAMAGED, "this is no rotation, so --inverse cannot undo it");
            return input_blame(&transfer->matrices, &block->matrices, row, error);
        }
    }
    return 0;
}

static int take_matrices(struct transfer *transfer, struct block *block, bool is_last,
                         struct error *error)
{
    struct input *matrices = &transfer->matrices;
    const size_t rows = block->input.count, stride = block->lane.rows.stride;
    /* At the end it asks for one too many, which must not be there. */
    if (input_take(matrices, &block->matrices, rows + is_last + (rows == 0), matrix_columns(block),
                   stride, error) < 0)
        return -1;
    if (matrices->rows == 1) {
        if (decode_matrices(transfer, block, error) < 0)
            return -1;
        for (size_t i = 0; i < form_matrix.count; i++)
            transfer->matrix[i] = matrix_columns(block)[i * stride];
        transfer->operation = APPLY_ONE_MATRIX;
        return 0;
    }
    if (block->matrices.count == rows)
        return 0;
    if (block->matrices.count < rows) {
        error_set(error, ERROR_DAMAGED, "no matrix is left for this row: %s has %s", matrices->name,
                  text_count(matrices->rows).text);
        input_blame(&transfer->input, &block->input, block->matrices.count, error);
    } else {
        error_set(error, ERROR_DAMAGED, "no row is left for this matrix: %s has %s",
                  transfer->input.name, text_count(transfer->input.rows).text);
        input_blame(matrices, &block->matrices, rows, error);
    }
    return error_remedy(error, "--matrices needs one matrix for each row, or one for all");
}

int transfer_take(struct transfer *transfer, struct block *block, size_t wanted,
                  struct error *error)
{
    struct rows *rows = &block->lane.rows;
    if (input_take(&transfer->input, &block->input, wanted, rows->values, rows->stride, error) <
            0 ||
        (transfer->operation == APPLY_MATRICES &&
         take_matrices(transfer, block, block->input.count < wanted, error) < 0))
        return -1;
    rows->count = block->input.count;
    rows->operation = transfer->operation;
    rows->inverse = transfer->inverse;
    memcpy(rows->matrix, transfer->matrix, sizeof rows->matrix);
    return 0;
}

int transfer_decode(const struct transfer *transfer, struct block *block, struct error *error)
{
    const struct rows *rows = &block->lane.rows;
    if (input_decode(&transfer->input, &block->input, rows->values, rows->stride, error) < 0)
        return -1;
    return rows->operation == APPLY_MATRICES ? decode_matrices(transfer, block, error) : 0;
}

int transfer_encode(const struct transfer *transfer, struct block *block, struct error *error)
{
    const struct rows *rows = &block->lane.rows;
    size_t row = first_row_not_finite(rows_output(rows), rows_output_columns(rows), rows->count,
                                      rows->stride);
    if (row == rows->count)
        return output_encode(&transfer->output, rows, &block->encoded, error);
    error_set(error, ERROR_DAMAGED, "the result is too large for double precision");
    return input_blame(&transfer->input, &block->input, row, error);
}

void block_free(struct block *block)
{
    lane_free(&block->lane);
    piece_free(&block->input);
    piece_free(&block->matrices);
    free(block->encoded.text);
}
