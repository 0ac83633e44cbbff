#include "jobs/cbmbatch/dataset/entries.h"

#include "jobs/cbmbatch/record/attempt_file.h"
#include "jobs/cbmbatch/workload/description.h"
#include "jobs/cbmbatch/workload/inputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_STEM = 200
};

/* A JSON object serves as a set of paths, of "device:inode/name" and of output names, which cannot
 * be mistaken for each other. Returns 1 if the key is new, else 0 or -1. */
static int remember(json_t *seen, const char *key, struct error *error)
{
    if (json_object_get(seen, key))
        return 0;
    return json_object_set_new_nocheck(seen, key, json_integer(1)) == 0 ? 1
                                                                        : error_no_memory(error);
}

/* A file is known again through links and mounts, but only under its own name: empty archives of
 * two nodes may be hard links to save room, and not every file system has unique inode numbers. */
static int remember_archive(json_t *seen, const char *path, int64_t *size, struct error *error)
{
    struct stat file;
    struct path target;
    int status = remember(seen, path, error);
    *size = 0;
    if (status <= 0 || lstat(path, &file) != 0)
        return status;
    bool is_link = S_ISLNK(file.st_mode);
    if (is_link && (!realpath(path, target.text) || stat(path, &file) != 0))
        return status;
    *size = file.st_size;
    char identity[64 + NAME_MAX];
    snprintf(identity, sizeof identity, "%llu:%llu/%.*s", (unsigned long long)file.st_dev,
             (unsigned long long)file.st_ino, NAME_MAX, basename(is_link ? target.text : path));
    return remember(seen, identity, error);
}

/* Where inputs and outputs share a folder, a later `add` of that folder finds both. */
static bool is_own_output(const json_t *seen, const char *directory, const char *path)
{
    const char *name = basename(path);
    return json_object_get(seen, name) && strcmp(path, path_join(directory, name).text) == 0;
}

/* Whether neither the output nor one of its extra files would replace anything. */
static bool is_free(const struct manifest *manifest, const char *directory, const char *output)
{
    if (strcmp(output, SUMMARY_FILE) == 0 || strcmp(output, PROGRESS_FILE) == 0)
        return false;
    struct stat file;
    const char *suffix;
    for (size_t i = 0; (suffix = description_item(manifest->description, "extra_suffixes", i)); i++)
        if (lstat(path_join(directory, manifest_extra_name(manifest, output, suffix).text).text,
                  &file) == 0)
            return false;
    return lstat(path_join(directory, output).text, &file) != 0;
}

static int append(struct manifest *manifest, const char *directory, json_t *seen, const char *path,
                  int64_t size, struct error *error)
{
    if (manifest->count >= MOST_ARCHIVES)
        return inputs_too_many(error);
    const char *name = basename(path);
    size_t stem = input_stem_length(description_of(manifest), name);
    while (stem > LONGEST_STEM || (name[stem] & 0xC0) == 0x80)
        stem--;

    char output[NAME_MAX + 1];
    snprintf(output, sizeof output, "%.*s.%s", (int)stem, name, manifest->format);
    for (size_t tag = manifest->count;; tag++) {
        if (!json_object_get(seen, output) && is_free(manifest, directory, output))
            return remember(seen, output, error) < 0
                       ? -1
                       : manifest_append(manifest, path, output, size, error);
        snprintf(output, sizeof output, "%.*s.%zu.%s", (int)stem, name, tag, manifest->format);
    }
}

int entries_append(struct manifest *manifest, const char *directory, const struct path_list *files,
                   struct moves *moves, struct error *error)
{
    json_t *seen = json_object();
    int status = 0;
    int64_t size;
    for (size_t i = 0; status >= 0 && i < manifest->count; i++)
        if ((status = remember(seen, manifest->archives[i].output, error)) >= 0)
            status = remember_archive(seen, manifest->archives[i].path, &size, error);
    for (size_t i = 0; status >= 0 && i < files->count; i++) {
        const char *path = files->paths[i];
        if (!is_own_output(seen, directory, path) &&
            (status = remember_archive(seen, path, &size, error)) > 0 &&
            (status = moves_follow(moves, manifest, path, error)) == 0)
            status = append(manifest, directory, seen, path, size, error);
    }
    json_decref(seen);
    return status < 0 ? -1 : 0;
}

size_t entries_count_lookalikes(const struct manifest *manifest, size_t first, const char **example)
{
    json_t *seen = json_object();
    size_t count = 0;
    for (size_t i = 0; i < manifest->count; i++) {
        const struct manifest_archive *archive = &manifest->archives[i];
        char key[32 + NAME_MAX];
        snprintf(key, sizeof key, "%lld/%.*s", (long long)archive->size, NAME_MAX,
                 basename(archive->path));
        struct error ignored; /* costs a warning at most */
        if (remember(seen, key, &ignored) == 0 && i >= first && count++ == 0)
            *example = archive->path;
    }
    json_decref(seen);
    return count;
}
