/* A connection to the MySQL or MariaDB server. */
#ifndef CBM_DB_DATABASE_H
#define CBM_DB_DATABASE_H

#include "common/config.h"
#include "common/error.h"

struct database;

/* Connects, and refuses a schema that is not this program's. No wait for the server lasts longer
 * than `seconds`. Returns NULL on failure. */
struct database *database_open(const struct configuration *configuration, unsigned seconds,
                               struct error *error);
/* The same with a few more tries within those seconds if the server is busy or away. The pauses
 * are random, so that tasks that started together do not come back together. */
struct database *database_open_patiently(const struct configuration *configuration,
                                         unsigned seconds, struct error *error);
/* Takes NULL too. */
void database_close(struct database *database);

/* All that `body` writes holds, or nothing. It runs again if the server undoes it for a deadlock.
 */
int database_transaction(struct database *database,
                         int (*body)(struct database *, const void *context, struct error *),
                         const void *context, struct error *error);

/* Brings the schema up to date. May run beside itself, and again after an interruption. */
int database_migrate(const struct configuration *configuration, int *version_before,
                     int *version_after, struct error *error);

#endif
