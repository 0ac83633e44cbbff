#include "common/compute/file_uses.h"

#include "common/compute/output_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* An inode: the file's own, or its folder's together with a name. Without a folder, the path. */
struct place {
    const struct file_use *use;
    dev_t device;
    ino_t inode;
    const char *name;
};

static struct place place_of(const struct file_use *use)
{
    struct stat status;
    if (stat(use->path, &status) == 0)
        return (struct place){use, status.st_dev, status.st_ino, ""};
    const char *name = basename(use->path);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - use->path), use->path);
    return stat(folder, &status) == 0 ? (struct place){use, status.st_dev, status.st_ino, name}
                                      : (struct place){use, 0, 0, use->path};
}

static int compare_files(const struct place *a, const struct place *b)
{
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* Of one file, the uses that read come first. */
static int compare_places(const void *first, const void *second)
{
    const struct place *a = first, *b = second;
    int order = compare_files(a, b);
    order = order ? order : a->use->is_written - b->use->is_written;
    return order ? order : (a->use > b->use) - (a->use < b->use);
}

int file_uses_check(const struct file_use *uses, size_t count, struct error *error)
{
    struct place *places = calloc(count + 1, sizeof *places);
    if (!places)
        return error_no_memory(error);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (uses[i].path && !output_file_is_stream(uses[i].path))
            places[found++] = place_of(&uses[i]);
    qsort(places, found, sizeof *places, compare_places);
    int status = 0;
    for (size_t i = 1; status == 0 && i < found; i++) {
        const struct file_use *use = places[i].use;
        if (use->is_written && compare_files(&places[i - 1], &places[i]) == 0) {
            error_set(error, ERROR_USAGE, "%s: %s would replace %s", use->path, use->role,
                      places[i - 1].use->role);
            status = error_remedy(error, "give each file a name of its own");
        }
    }
    free(places);
    return status;
}
