/* The canonical CSV, which `dump` prints and `-o OUT.csv` writes. */
#ifndef CBM_UNPACKER_CSV_H
#define CBM_UNPACKER_CSV_H

#include "unpacker/core/batch.h"
#include "unpacker/core/text_layout.h"

enum {
    LONGEST_CSV_VALUE = 32 /* with room for what is written past its end */
};

struct csv_header {
    char text[(MAX_COLUMNS + 1) * sizeof(struct column_spec)];
};

/* Without a line end. */
struct csv_header csv_header_of(const struct text_layout *layout);

/* Writes a value, given as table_bits gives it, and returns its end. */
char *csv_put_value(char *out, const struct text_field *field, uint64_t bits,
                    const uint32_t *addresses);

/* Puts the lines of one of the batch's tables into its `encoded`. */
int csv_encode(struct batch *batch, const struct content *content, size_t table,
               const struct text_layout *layout, struct error *error);

#endif
