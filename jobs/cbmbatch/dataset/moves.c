#include "jobs/cbmbatch/dataset/moves.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct key {
    char text[64 + NAME_MAX];
};

/* In seconds, since a copy that keeps the time may drop its fraction. */
static struct key key_of(const char *path, int64_t size, int64_t modified_ns)
{
    struct key key;
    snprintf(key.text, sizeof key.text, "%lld:%lld/%.*s", (long long)size,
             (long long)(modified_ns == UNKNOWN ? UNKNOWN : modified_ns / 1000000000), NAME_MAX,
             basename(path));
    return key;
}

static struct key as_last_seen(const struct manifest_archive *entry, const struct archive *archive)
{
    for (size_t k = archive->attempt_count; k-- > 0;) {
        const struct attempt *attempt = &archive->attempts[k].attempt;
        if (attempt->input_size != UNKNOWN)
            return key_of(entry->path, attempt->input_size, attempt->input_modified_ns);
    }
    return key_of(entry->path, entry->size, UNKNOWN);
}

int moves_prepare(struct moves *moves, const struct dataset *dataset, struct error *error)
{
    moves->vanished = json_object();
    /* Backwards, so that archives which look alike are taken off their list's end in order. */
    for (size_t i = dataset->count; i-- > 0;) {
        const struct manifest_archive *entry = &dataset->manifest.archives[i];
        if (access(entry->path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR))
            continue;
        struct key key = as_last_seen(entry, &dataset->archives[i]);
        if (!json_object_get(moves->vanished, key.text))
            json_object_set_new_nocheck(moves->vanished, key.text, json_array());
        if (json_array_append_new(json_object_get(moves->vanished, key.text),
                                  json_integer((json_int_t)i)) < 0)
            return error_no_memory(error);
    }
    return 0;
}

/* Returns a position, or UNKNOWN. */
static int64_t take(struct moves *moves, struct key key)
{
    json_t *positions = json_object_get(moves->vanished, key.text);
    size_t count = json_array_size(positions);
    if (count == 0)
        return UNKNOWN;
    int64_t position = json_integer_value(json_array_get(positions, count - 1));
    json_array_remove(positions, count - 1);
    return position;
}

int moves_follow(struct moves *moves, struct manifest *manifest, const char *path,
                 struct error *error)
{
    struct stat file;
    if (json_object_size(moves->vanished) == 0 || stat(path, &file) != 0)
        return 0;
    int64_t position = take(moves, key_of(path, file.st_size, file_modified_ns(&file)));
    if (position == UNKNOWN)
        position = take(moves, key_of(path, file.st_size, UNKNOWN));
    if (position == UNKNOWN)
        return 0;
    char *copy = strdup(path);
    if (!copy)
        return error_no_memory(error);
    free(manifest->archives[position].path);
    manifest->archives[position].path = copy;
    moves->followed++;
    return 1;
}

void moves_free(struct moves *moves)
{
    json_decref(moves->vanished);
}
