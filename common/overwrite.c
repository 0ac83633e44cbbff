#include "common/overwrite.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool old_file_starts_with(const struct old_file *file, const char *text)
{
    return strncmp(file->head, text, strlen(text)) == 0;
}

bool old_file_contains(const struct old_file *file, const char *text)
{
    return memmem(file->head, file->size, text, strlen(text)) != NULL;
}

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
    order = order ? order : (a->use->is_own != NULL) - (b->use->is_own != NULL);
    return order ? order : (a->use > b->use) - (a->use < b->use);
}

/* Or nothing yet. Standard output is a stream even where the shell has led it into a file. */
static bool names_file(const char *path)
{
    struct stat status;
    return path && strcmp(path, "-") != 0 && strcmp(path, "/dev/stdout") != 0 &&
           (stat(path, &status) != 0 || S_ISREG(status.st_mode));
}

static int check_distinct(const struct file_use *uses, size_t count, struct error *error)
{
    struct place *places = calloc(count + 1, sizeof *places);
    if (!places)
        return error_no_memory(error);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (names_file(uses[i].path))
            places[found++] = place_of(&uses[i]);
    qsort(places, found, sizeof *places, compare_places);
    int status = 0;
    for (size_t i = 1; status == 0 && i < found; i++) {
        const struct file_use *use = places[i].use;
        if (use->is_own && compare_files(&places[i - 1], &places[i]) == 0) {
            error_set(error, ERROR_USAGE, "%s: %s would replace %s", use->path, use->role,
                      places[i - 1].use->role);
            status = error_remedy(error, "give each file a name of its own");
        }
    }
    free(places);
    return status;
}

static bool is_own(const struct file_use *use, struct error *error)
{
    struct old_file file = {.path = use->path, .error = error};
    int descriptor = open(use->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t size = read(descriptor, file.head, sizeof file.head - 1);
    close(descriptor);
    file.size = size > 0 ? (size_t)size : 0;
    return size == 0 || use->is_own(&file);
}

/* Renaming a new file over an old one ignores the old one's permissions, and root always does. */
static bool is_read_only(const char *path, const struct stat *status)
{
    return !(status->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) ||
           (access(path, W_OK) != 0 && errno == EACCES);
}

static int check_output(const struct file_use *use, bool is_forced, struct error *error)
{
    struct stat status;
    if (!use->is_own || !names_file(use->path) || stat(use->path, &status) != 0)
        return 0;
    if (is_read_only(use->path, &status)) {
        error_set(error, ERROR_CANNOT_CREATE, "%s: %s would replace a read-only file", use->path,
                  use->role);
        return error_remedy(error, "choose another name, or make the file writable first");
    }
    error->kind = ERROR_FOREIGN;
    if (is_forced || is_own(use, error))
        return 0;
    /* These say nothing of its kind, so --force would be bad advice. */
    if (error->kind == ERROR_MEMORY || error->kind == ERROR_TRY_AGAIN || error->kind == ERROR_READ)
        return error_prefix(error, "cannot tell what %s would replace", use->role);
    error_set(error, ERROR_USAGE, "%s: %s would replace a file of another kind or origin",
              use->path, use->role);
    return error_remedy(error, "choose another name, or give --force to replace it");
}

int overwrite_check(const struct file_use *uses, size_t count, const struct arguments *arguments,
                    struct error *error)
{
    int status = check_distinct(uses, count, error);
    for (size_t i = 0; status == 0 && i < count; i++)
        status = check_output(&uses[i], arguments_has(arguments, "force"), error);
    return status;
}

int overwrite_check_with_inputs(const struct file_use *uses, size_t count,
                                const char *const *inputs, size_t input_count,
                                const struct arguments *arguments, struct error *error)
{
    struct file_use *all = calloc(count + input_count, sizeof *all);
    if (!all)
        return error_no_memory(error);
    memcpy(all, uses, count * sizeof *all);
    for (size_t i = 0; i < input_count; i++)
        all[count + i] = (struct file_use){inputs[i], "an input", NULL};
    int status = overwrite_check(all, count + input_count, arguments, error);
    free(all);
    return status;
}
