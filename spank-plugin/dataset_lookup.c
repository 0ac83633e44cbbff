#include "spank-plugin/dataset_lookup.h"

#include "db/plugin_dataset.h"

#include <errno.h>
#include <jansson.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DATABASE_SECONDS = 10,
    MOST_ARCHIVES = 1 << 20
};

/* The database can lag behind the folder. So an archive is left out only if its output is there,
 * and those that the database has as queued or running stay in. */
static void note_settled(int64_t position, const char *output, void *settled)
{
    if (position >= 0 && position < MOST_ARCHIVES)
        ((bool *)settled)[position] = !output || access(output, F_OK) == 0 || errno != ENOENT;
}

/* The first line of the manifest may count more archives than the database. */
static void read_count(const char *directory, int64_t *archives)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/cbmbatch/manifest.jsonl", directory);
    json_t *header = json_load_file(path, JSON_DISABLE_EOF_CHECK, NULL);
    const json_t *count = json_object_get(header, "archives");
    if (json_is_integer(count))
        *archives = json_integer_value(count);
    json_decref(header);
}

/* Spans run across up to `gap` settled archives. Returns whether the text fits. */
static bool write_array(char text[LONGEST_ARRAY_TEXT], const bool *settled, size_t count,
                        size_t gap)
{
    size_t used = 0;
    for (size_t first = 0; first < count && used < LONGEST_ARRAY_TEXT; first++) {
        if (settled[first])
            continue;
        size_t last = first;
        for (size_t next = first + 1; next < count && next <= last + gap + 1; next++)
            if (!settled[next])
                last = next;
        used += (size_t)snprintf(text + used, LONGEST_ARRAY_TEXT - used, "%s%zu", used ? "," : "",
                                 first);
        if (last > first && used < LONGEST_ARRAY_TEXT)
            used += (size_t)snprintf(text + used, LONGEST_ARRAY_TEXT - used, "-%zu", last);
        first = last;
    }
    return used < LONGEST_ARRAY_TEXT;
}

static int ask(struct database *database, const char *name, struct found_dataset *found,
               struct error *error)
{
    char number[16];
    snprintf(number, sizeof number, "%u", (unsigned)geteuid());
    const struct passwd *user = getpwuid(geteuid());
    const char *owner = user ? user->pw_name : number;
    if (index_find_dataset(database, owner, name, &found->row, error) < 0)
        return 0;
    if (found->row.id == UNKNOWN) {
        error_set(error, ERROR_USAGE, "--cbm-dataset: unknown dataset '%s'", name);
        return error_remedy(error, "'cbmbatch status' lists yours, and 'cbmbatch add' makes one");
    }
    bool *settled = calloc(MOST_ARCHIVES, sizeof *settled);
    int64_t archives = 0;
    int status = settled ? plugin_dataset_read_settled(database, owner, name, note_settled, settled,
                                                       &archives, error)
                         : error_no_memory(error);
    if (status == 0) {
        read_count(found->row.directory, &archives);
        size_t count = (uint64_t)archives < MOST_ARCHIVES ? (size_t)archives : MOST_ARCHIVES;
        for (size_t gap = 0; !write_array(found->array, settled, count, gap);)
            gap = 2 * gap + 1;
    }
    free(settled);
    return status == 0;
}

int dataset_look_up(const char *name, struct found_dataset *found, struct error *error)
{
    *found = (struct found_dataset){0};
    /* The client library ignores SIGPIPE, which the command that salloc starts would inherit. */
    struct sigaction before;
    sigaction(SIGPIPE, NULL, &before);
    struct configuration configuration;
    struct database *database = configuration_load(&configuration, NULL, error) == 0
                                    ? database_open(&configuration, DATABASE_SECONDS, error)
                                    : NULL;
    int status = database ? ask(database, name, found, error) : 0;
    database_close(database);
    configuration_free(&configuration);
    sigaction(SIGPIPE, &before, NULL);
    return status;
}
