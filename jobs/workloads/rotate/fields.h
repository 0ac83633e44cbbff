/* Splits a line as people and spreadsheets write it, and reads its numbers. */
#ifndef CBM_ROTATE_FIELDS_H
#define CBM_ROTATE_FIELDS_H

#include "common/compute/line_reader.h"

#include <string.h>

enum {
    MOST_FIELDS = 256
};

struct fields {
    char line[LONGEST_LINE +
              1];             /* in plain characters, without a comment or separators at its end */
    char separator;           /* ';', ',', a tab, or ' ' for any blanks */
    size_t count;             /* may exceed MOST_FIELDS; those further are not kept */
    size_t separators_at_end; /* the commas and semicolons that `line` has lost */
    struct span at[MOST_FIELDS]; /* without quotes and blanks around them */
};

/* Whether the line is more than blanks, separators and a comment. */
bool line_has_content(struct span line);
/* What follows the mark of a comment that fills the line. */
struct span line_comment(struct span line);

/* Splits by the separator that the line itself suggests. */
void fields_take(struct fields *fields, struct span line);
/* Splits `fields->line` anew. */
void fields_split(struct fields *fields, char separator);

/* Spreadsheets add separators to a line's end, so empty fields there count only on demand: this
 * makes `count` fields, at most MOST_FIELDS, if the line has that many with them. */
void fields_fill_up(struct fields *fields, size_t count);

/* Whether it starts as a number does; "nan", "inf" and "#N/A" count. */
bool field_looks_numeric(struct span field);

static inline bool span_holds(struct span span, char letter)
{
    return memchr(span.start, letter, (size_t)(span.end - span.start)) != NULL;
}

/* Takes a point or a comma as the decimal mark. Returns false if the field is no number. */
bool field_read(struct span field, double *number);

#endif
