/* The one reader for tables: splits a line into cells, as people, scripts and spreadsheets write
 * it. Cells may stand in double quotes. Outside them, # and // start a comment, unless they go on
 * from a word, as in run#3. So do % and ! at the start of a line. */
#ifndef CBM_COMMON_COMPUTE_TABLE_ROW_H
#define CBM_COMMON_COMPUTE_TABLE_ROW_H

#include "common/text_reader.h"

#include <string.h>

enum {
    MOST_CELLS = 256,
    ANY_SEPARATOR = 0
};

struct table_row {
    char text[LONGEST_LINE + 1]; /* in plain characters, and without a comment */
    char separator;              /* ' ' stands for any run of blanks */
    size_t count;            /* up to the last filled cell; those past MOST_CELLS are not kept */
    size_t count_with_empty; /* spreadsheets add empty cells to the end of a line */
    struct span cells[MOST_CELLS]; /* without quotes and blanks around them */
};

/* Whether the line is more than blanks, separators and a comment. */
bool line_has_content(struct span line);
/* What follows the mark of a comment that fills the line. */
struct span line_comment(struct span line);

/* With ANY_SEPARATOR the line itself decides between semicolons, commas and blanks. */
void table_row_take(struct table_row *row, struct span line, char separator);
/* Splits `row->text` anew. */
void table_row_split(struct table_row *row, char separator);
/* Counts empty cells at the end too, if that makes `count`, which is at most MOST_CELLS. */
void table_row_fill_up(struct table_row *row, size_t count);

static inline bool span_holds(struct span span, char letter)
{
    return memchr(span.start, letter, span_size(span)) != NULL;
}

/* Ignores letter case. `words` ends with NULL. */
bool span_is(struct span span, const char *word);
bool span_is_any(struct span span, const char *const *words);

/* Whether it starts as a number does, or stands for one that is missing, like NA and #DIV/0!. */
bool cell_looks_numeric(struct span cell);
/* Takes a point or a comma as the decimal mark. Returns false if the cell is no number. */
bool cell_read_number(struct span cell, double *number);

/* Fit for a message: short, and in printable ASCII. Lasts until the end of its statement. */
struct shown_cell {
    char text[41];
};
struct shown_cell cell_show(struct span cell);

#endif
