/* The sets of columns that a file may have. */
#ifndef CBM_ROTATE_FORM_H
#define CBM_ROTATE_FORM_H

#include <stdbool.h>
#include <stddef.h>

enum {
    WIDEST_FORM = 9,
    LONGEST_WARNING = 256 /* about the columns of a file */
};

struct form {
    size_t count;
    const char *names[WIDEST_FORM];
};

extern const struct form form_angles, form_angles_and_position, form_position, form_matrix;

bool form_has(const struct form *form, const char *column);

/* What one kind of file may hold. */
struct form_choice {
    const struct form *forms[3]; /* the widest first; ends with NULL */
    const char *description;
    const char *remedy; /* for a file with other columns */
};

extern const struct form_choice tracks_choice, positions_choice, matrices_choice;

/* NULL if there is none of that width. */
const struct form *form_of_width(const struct form_choice *choice, size_t count);

#endif
