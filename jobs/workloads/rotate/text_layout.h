/* Finds out from a text's first lines which field holds which column. */
#ifndef CBM_ROTATE_TEXT_LAYOUT_H
#define CBM_ROTATE_TEXT_LAYOUT_H

#include "common/compute/table_row.h"
#include "jobs/workloads/rotate/form.h"

struct text_layout {
    const struct form *form; /* NULL for a file with neither rows nor a header */
    size_t field_count;
    size_t field_of[WIDEST_FORM]; /* by column */
    bool is_in_order;             /* the fields are the columns */
    char separator;
    char decimal_mark;   /* 0 until a row has had one */
    uint64_t model_line; /* the header or first row, which the others must be like */
};

/* Passes titles, comments and the header. Returns 1 and the first row, or 0 without one, or -1.
 * `warning` stays empty unless fields are left out or their names are unknown. */
int text_layout_find(struct text_layout *layout, struct line_reader *reader,
                     const struct form_choice *choice, struct span *first_row,
                     char warning[LONGEST_WARNING], struct error *error);

#endif
