/* Lists of names as options take them, such as "digis,events". */
#ifndef CBM_UNPACKER_CORE_NAME_LIST_H
#define CBM_UNPACKER_CORE_NAME_LIST_H

#include <stdbool.h>
#include <stdint.h>

/* Starts as {""}. */
struct name_list {
    char text[160];
};

void name_list_add(struct name_list *list, const char *name);

/* Sets bit i for each names[i] in the text; "all" stands for every one. `names` ends with NULL.
 * Letter case does not matter, and commas, semicolons or blanks separate. Returns false if the text
 * has no name, or another one. */
bool name_list_parse(const char *text, const char *const *names, uint32_t *chosen);

#endif
