/* Reads a text file of numbers by lines, as editors, spreadsheets and Fortran write it. */
#ifndef CBM_MD_FILES_LINES_H
#define CBM_MD_FILES_LINES_H

#include "common/compute/line_reader.h"

enum {
    MOST_FIELDS = 256
};

struct lines {
    struct line_reader reader;
    char text[LONGEST_LINE + 1];
    char *fields[MOST_FIELDS];
    int field_count; /* may be larger than those kept */
};

/* These return 1, or 0 at the end of the file, or -1. */

/* The next line, as it is. */
int lines_next(struct lines *lines, struct error *error);
/* The fields of the next line that has any. Blanks, commas and semicolons separate them, and #
 * starts a comment. In a line with other separators and no point, a comma between digits is a
 * decimal one. */
int lines_next_fields(struct lines *lines, struct error *error);

/* Whether all of `text` is a finite number. */
bool number_from_text(const char *text, double *number);

/* Puts the file and the line before the error's message, and gives -1. */
static inline int lines_blame(const struct lines *lines, struct error *error)
{
    return error_prefix(error, "%s:%zu", lines->reader.name, (size_t)lines->reader.line);
}

#endif
