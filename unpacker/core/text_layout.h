/* How a table looks as text: in `dump`, in a CSV file, and to `diff`. */
#ifndef CBM_UNPACKER_CORE_TEXT_LAYOUT_H
#define CBM_UNPACKER_CORE_TEXT_LAYOUT_H

#include "unpacker/core/content.h"

enum {
    NO_COLUMN = -1
};

/* How far `diff` lets a value differ from that of another program: by the sum of the first two. The
 * fields that have one come last in their layout. */
struct tolerance {
    double absolute, relative;
    bool is_covariance; /* then relative to the product of the two fields before it */
};

/* Integers are decimal, addresses hexadecimal, and reals have the digits to read back exactly. */
struct text_field {
    const char *name;
    int column;            /* with NO_COLUMN the field is always 0 */
    enum column_type type; /* of that column */
    bool is_address;
    bool has_one_decimal; /* a real is printed as 12.0 or 12.5 */
    const char *letters; /* if set, the value v is printed as letters[v]; give the column a limit */
    struct tolerance tolerance;
};

/* The fields that follow the timeslice's index. */
struct text_layout {
    struct text_field fields[MAX_COLUMNS];
    size_t count;
};

/* Calls the spec's `lay_out_text`. Without one, each column is a field, in their order. */
void text_layout_of(const struct content *content, size_t table, struct text_layout *layout);

/* For `lay_out_text`. With `name` NULL, a field is called as its column, or "address". */
struct text_field *text_layout_add(struct text_layout *layout, const struct table_spec *spec,
                                   int column, const char *name);

#endif
