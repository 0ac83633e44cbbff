#include "common/path_list.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* How many numbers after a missing one are tried before the sequence counts as ended. */
enum {
    GAP_SEARCH = 100
};

int path_list_add(struct path_list *list, const char *path, struct error *error)
{
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 16;
        char **paths = reallocarray(list->paths, capacity, sizeof *paths);
        if (!paths)
            return error_no_memory(error);
        list->paths = paths;
        list->capacity = capacity;
    }
    char *copy = strdup(path);
    if (!copy)
        return error_no_memory(error);
    list->paths[list->count++] = copy;
    return 0;
}

void path_list_free(struct path_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    *list = (struct path_list){0};
}

/* A dangling link counts, so that it is reported and does not quietly end a sequence. */
static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool path_is_sequence(const char *name)
{
    return strstr(name, "%n") && !exists(name);
}

bool path_of_member(const char *pattern, size_t number, char path[PATH_MAX])
{
    size_t used = 0;
    for (; *pattern && used < PATH_MAX - 24; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'n') {
            used += (size_t)snprintf(path + used, 24, "%04zu", number);
            pattern++;
        } else {
            path[used++] = *pattern;
        }
    }
    path[used] = '\0';
    errno = ENAMETOOLONG;
    return !*pattern;
}

static bool member_exists(const char *pattern, size_t number, char path[PATH_MAX])
{
    return path_of_member(pattern, number, path) && exists(path);
}

int path_list_add_sequence(struct path_list *list, const char *pattern, struct error *error)
{
    char path[PATH_MAX], later[PATH_MAX];
    size_t number = 0;
    for (; member_exists(pattern, number, path); number++)
        if (path_list_add(list, path, error) < 0)
            return -1;
    if (number == 0 || errno != ENOENT) {
        error_errno(error, ERROR_MISSING_INPUT, "%s", path);
        return error_remedy(error, "a %%n sequence needs all its files, from number 0000");
    }
    for (size_t step = 1; step <= GAP_SEARCH; step++) {
        if (member_exists(pattern, number + step, later)) {
            error_set(error, ERROR_MISSING_INPUT,
                      "%s is missing, so the sequence ends before it and leaves out %s", path,
                      later);
            return 1;
        }
    }
    return 0;
}
