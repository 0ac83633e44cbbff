/* The state of each board and GPU. All functions return 0, or -1 with `error` set. */
#ifndef CBM_DB_LICENSES_H
#define CBM_DB_LICENSES_H

#include "db/database.h"

#include <stddef.h>
#include <stdint.h>

/* An init time is in milliseconds since 1970. This one stands for DIRTY. */
enum {
    LICENSE_DIRTY = -1
};

typedef void license_reader(const char *license, int64_t init_time, void *context);

/* Calls `read` for each licence that is CLEAN. All others count as DIRTY, with or without a row. */
int licenses_read_clean(struct database *database, license_reader *read, void *context,
                        struct error *error);

/* Makes them DIRTY, or CLEAN since `init_time`. Only the latter adds the rows that are missing. */
int licenses_write(struct database *database, const char *const *licenses, size_t count,
                   int64_t init_time, struct error *error);

/* Adds the rows that are missing, as DIRTY. */
int licenses_register(struct database *database, const char *const *licenses, size_t count,
                      struct error *error);

/* For schema.c. */
extern const char *const licenses_migration[];

#endif
