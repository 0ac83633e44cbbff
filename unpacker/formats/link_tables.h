/* The cabling and the counters per link, as a digi file stores them. */
#ifndef CBM_UNPACKER_LINK_TABLES_H
#define CBM_UNPACKER_LINK_TABLES_H

#include "unpacker/detectors/sts/rules/cabling.h"
#include "unpacker/detectors/sts/rules/counters.h"

#include <stdlib.h>

/* Starts as {0}. */
struct link_tables {
    size_t count;
    struct cabling_link *links; /* e-links out of range show as unconnected */
    struct counters *counters;
};

static inline void link_tables_free(struct link_tables *tables)
{
    free(tables->links);
    free(tables->counters);
}

#endif
