/* The stage that finds triggers, and gives each its event: a range of rows in other tables. */
#ifndef CBM_UNPACKER_STAGES_EVENTS_EVENTS_H
#define CBM_UNPACKER_STAGES_EVENTS_EVENTS_H

#include "unpacker/core/table.h"

/* Its spec has the trigger's time, a double. A run adds the ranges (content_add_range). */
extern const struct table_spec event_table;

#endif
