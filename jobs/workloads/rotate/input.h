/* Rows from a text or an HDF5 file. One thread at a time takes a piece, which is quick; any number
 * then decode theirs side by side. */
#ifndef CBM_ROTATE_INPUT_H
#define CBM_ROTATE_INPUT_H

#include "jobs/workloads/rotate/hdf5_table.h"
#include "jobs/workloads/rotate/text_layout.h"

/* Starts as {0}. */
struct input {
    const char *name;
    const struct form *form; /* NULL for a text with neither rows nor a header */
    uint64_t rows, bytes;    /* taken so far */
    uint64_t size;
    bool is_open, is_hdf5;
    struct hdf5_table table;
    struct line_reader reader;
    struct text_layout layout;
    struct span waiting_row;       /* read, but not taken */
    char warning[LONGEST_WARNING]; /* about its columns; may be empty */
};

/* Starts as {0}, and can be used again. */
struct piece {
    size_t count;
    uint64_t first_row;
    struct text_layout layout; /* as it was known at the piece's end */
    char *text;
    size_t text_capacity;
    struct piece_line {
        size_t end; /* in `text` */
        uint64_t number;
    } * lines;
    size_t line_capacity;
};

/* "-" is standard input. Call input_close after a failure too. */
int input_open(struct input *input, const char *path, const struct form_choice *choice,
               const atomic_bool *stop, struct error *error);
void input_close(struct input *input);

/* Takes fewer than `wanted` rows only at the end. After both calls, with the same `values`, column
 * c is at `values + c * stride`, and all numbers are finite. */
int input_take(struct input *input, struct piece *piece, size_t wanted, double *values,
               size_t stride, struct error *error);
int input_decode(const struct input *input, const struct piece *piece, double *values,
                 size_t stride, struct error *error);

/* Puts the file and the place of a piece's row before the message. Returns -1. */
int input_blame(const struct input *input, const struct piece *piece, size_t row,
                struct error *error);

void piece_free(struct piece *piece);

/* The first row of these columns with a number that is not finite, or `count`. */
size_t first_row_not_finite(const double *values, size_t columns, size_t count, size_t stride);

#endif
