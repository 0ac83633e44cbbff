/* Reads the numbers of one line. */
#ifndef CBM_ROTATE_TEXT_ROW_H
#define CBM_ROTATE_TEXT_ROW_H

#include "jobs/workloads/rotate/text_layout.h"

/* The decimal mark of the line's first number that has one, or 0. */
char text_row_decimal_mark(const struct text_layout *layout, struct span line);

/* Puts column c at `values[c * stride]`. The message of a failure names no place. */
int text_row_read(const struct text_layout *layout, struct span line, double *values, size_t stride,
                  struct error *error);

#endif
