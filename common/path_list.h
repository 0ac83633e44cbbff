/* A list of paths, and flesnet's numbered file sequences. */
#ifndef CBM_COMMON_PATH_LIST_H
#define CBM_COMMON_PATH_LIST_H

#include "common/error.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* Starts as {0} and owns its strings. */
struct path_list {
    char **paths;
    size_t count, capacity;
};

int path_list_add(struct path_list *list, const char *path, struct error *error);
void path_list_free(struct path_list *list);

/* Whether `name` holds "%n" and no file has that very name. */
bool path_is_sequence(const char *name);

/* Puts the number in the place of each "%n". Returns false and sets errno if that is too long. */
bool path_of_member(const char *pattern, size_t number, char path[PATH_MAX]);

/* Adds all files of a sequence, in which each "%n" counts from 0000. Returns 0, or 1 with a warning
 * in `error` if it has a gap, or -1 if file 0000 is missing. */
int path_list_add_sequence(struct path_list *list, const char *pattern, struct error *error);

#endif
