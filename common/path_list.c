#include "common/path_list.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The search for files behind a gap gives up after so many missing numbers in a row. */
enum {
    LONGEST_GAP = 10000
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

/* At least as many as the sequence has. A listing is cheaper than asking for each number. */
static size_t count_candidates(const char *pattern)
{
    static const char digits[] = "[0-9][0-9][0-9][0-9]*";
    char wildcard[2 * PATH_MAX], *out = wildcard;
    for (; *pattern; pattern++) {
        if (out + sizeof digits > wildcard + sizeof wildcard)
            return SIZE_MAX;
        if (pattern[0] == '%' && pattern[1] == 'n') {
            out = stpcpy(out, digits);
            pattern++;
            continue;
        }
        if (strchr("*?[\\", *pattern))
            *out++ = '\\';
        *out++ = *pattern;
    }
    *out = '\0';
    glob_t found = {0};
    size_t count = glob(wildcard, GLOB_NOSORT, NULL, &found) == 0 ? found.gl_pathc : SIZE_MAX;
    globfree(&found);
    return count;
}

int path_list_add_sequence(struct path_list *list, const char *pattern, struct error *error)
{
    char path[PATH_MAX];
    const size_t candidates = count_candidates(pattern);
    size_t members = 0, end = 0, first_missing = SIZE_MAX;
    for (size_t number = 0; members < candidates && number < end + LONGEST_GAP; number++) {
        if (member_exists(pattern, number, path)) {
            if (path_list_add(list, path, error) < 0)
                return -1;
            members++;
            end = number + 1;
        } else if (number == 0 || errno != ENOENT) {
            error_errno(error, ERROR_MISSING_INPUT, "%s", path);
            return error_remedy(error, "a %%n sequence starts with number 0000");
        } else if (number < first_missing) {
            first_missing = number;
        }
    }
    if (members == end)
        return 0;
    path_of_member(pattern, first_missing, path);
    error_set(error, ERROR_MISSING_INPUT, "%s is missing from the sequence, which lacks %zu of %zu",
              path, end - members, end);
    return 1;
}
