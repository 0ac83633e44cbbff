/* Pairs rows that differ only within the tolerances of their fields (core/text_layout.h). */
#ifndef CBM_UNPACKER_TOOLS_DIFF_TOLERANCE_H
#define CBM_UNPACKER_TOOLS_DIFF_TOLERANCE_H

#include "unpacker/tools/diff/window.h"

/* Keys that are sorted by all their words. */
struct key_list {
    uint64_t *keys;
    size_t count;
};

bool has_tolerances(const struct text_layout *layout);

/* Takes the rows that have a partner out of both lists, which stay sorted. */
void drop_close_rows(const struct key_layout *layout, struct key_list *a, struct key_list *b);

#endif
