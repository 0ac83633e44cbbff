/* What a line above the rows says about their columns. */
#ifndef CBM_ROTATE_HEADER_H
#define CBM_ROTATE_HEADER_H

#include "common/compute/table_row.h"

struct heading {
    const char *column;      /* the one that it names, as a form spells it; or NULL */
    const char *length_unit; /* or NULL */
    bool is_doubtful;        /* an angle with words that may change its meaning, as in cos_theta */
    struct shown_cell shown;
};

struct header {
    uint64_t line; /* 0 without one */
    bool is_comment;
    size_t count, named_count;
    struct heading headings[MOST_CELLS];
};

/* Changes the row. A heading such as "phi (rad)" counts as one cell. */
void header_read(struct header *header, struct table_row *row, uint64_t line, bool is_comment);

/* Whether the text has a word of a column's name. */
bool text_names_column(struct span text);
/* The unit of angles other than radians that the text speaks of, or NULL. */
const char *text_other_angle_unit(struct span text);
bool text_speaks_of_radians(struct span text);
/* Whether the row is a line of units, such as "rad rad mm mm mm", or only underlines the header. */
bool row_belongs_to_header(const struct table_row *row);

#endif
