/* What the SPANK plugin asks about a dataset, beyond index_find_dataset. */
#ifndef CBM_DB_PLUGIN_DATASET_H
#define CBM_DB_PLUGIN_DATASET_H

#include "db/database.h"

#include <stdint.h>

/* `output` is NULL for an excluded archive, and the output's path for one that is done. */
typedef void settled_archive_reader(int64_t position, const char *output, void *context);

/* Calls `read` for each archive that needs no task, and gives the number of all archives. */
int plugin_dataset_read_settled(struct database *database, const char *owner, const char *name,
                                settled_archive_reader *read, void *context, int64_t *archives,
                                struct error *error);

#endif
