/* Lists of names with ranges, such as "W[0-2]F[0-47],spare". */
#ifndef CBM_COMMON_CLUSTER_NAME_RANGE_H
#define CBM_COMMON_CLUSTER_NAME_RANGE_H

#include "common/path_list.h"

enum {
    LONGEST_RANGE_NAME = 63
};

/* Appends the names in order; the last bracket of a name counts fastest. A bracket holds numbers
 * and spans, "[1,4-7]", and "[08-10]" keeps its zeros. Blanks around a name are dropped.
 * Fails with ERROR_USAGE on bad syntax, or before `names` would hold more than `limit`. */
int name_range_expand(const char *list, size_t limit, struct path_list *names, struct error *error);

#endif
