/* Reads a MySQL option file, for the few options that the client libraries do not agree on. */
#ifndef CBM_DB_OPTION_FILE_H
#define CBM_DB_OPTION_FILE_H

#include "common/error.h"

/* The group that is read besides those for all clients. */
#define OPTION_GROUP "cbm"

/* `name` is in lower case, with dashes and without "loose-". `value` has lost its quotes, and is
 * NULL for an option without one. Returns 0, or -1 to stop. */
typedef int option_reader(const char *name, const char *value, void *context, struct error *error);

/* Calls `read` for each option of a client, in order, and follows !include and !includedir. */
int option_file_read(const char *path, option_reader *read, void *context, struct error *error);

#endif
