#include "jobs/cbmbatch/commands/counts_view.h"

#include "common/text.h"
#include "jobs/cbmbatch/record/flat_json.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_COUNTS = 24
};

struct keys {
    /* Each NAME is followed by stored_NAME, which wins where a summary has it. */
    char names[2 * MAX_COUNTS][40];
    size_t count;
};

static void add_key(struct keys *keys, const char *start, size_t length, const char *end)
{
    for (int i = 0; i < 2 && keys->count < 2 * MAX_COUNTS; i++)
        snprintf(keys->names[keys->count++], sizeof *keys->names, "%s%.*s%s", i ? "stored_" : "",
                 (int)length, start, end);
}

/* No summary has sts_digis, so that key stays without a count. */
static void choose_keys(struct keys *keys, const json_t *settings)
{
    for (const char *next = settings_value(settings, "detectors"); next && *next;) {
        size_t length = strcspn(next, ",");
        add_key(keys, next, length, "_digis");
        next += length + (next[length] == ',');
    }
    if (settings_value(settings, "hits")) {
        add_key(keys, "", 0, "clusters");
        add_key(keys, "", 0, "hits");
    }
    if (settings_value(settings, "event-config"))
        add_key(keys, "", 0, "events");
    if (settings_value(settings, "event-config") || settings_value(settings, "trigger"))
        add_key(keys, "", 0, "triggers");
}

static void add_summary(json_t *sums, const struct keys *keys, const char *summary)
{
    struct json_member members[2 * MAX_COUNTS];
    for (size_t i = 0; i < keys->count; i++)
        members[i] = (struct json_member){.key = keys->names[i]};
    char *copy = strdup(summary);
    bool is_read = copy && flat_json_read(copy, members, keys->count);
    for (size_t i = 0; is_read && i < keys->count; i += 2) {
        int64_t count = members[members[i + 1].number >= 0 ? i + 1 : i].number;
        json_int_t sum = json_integer_value(json_object_get(sums, keys->names[i]));
        if (count >= 0 && !__builtin_add_overflow(sum, count, &sum))
            json_object_set_new(sums, keys->names[i], json_integer(sum));
    }
    free(copy);
}

json_t *further_counts(const struct dataset *dataset)
{
    struct keys keys = {0};
    json_t *sums = json_object();
    choose_keys(&keys, dataset->manifest.settings);
    for (size_t i = 0; keys.count > 0 && i < dataset->count; i++) {
        const struct attempt *result = archive_result(&dataset->archives[i]);
        if (result && result->summary)
            add_summary(sums, &keys, result->summary);
    }
    return sums;
}

void print_further_counts(FILE *out, const struct dataset *dataset)
{
    json_t *sums = further_counts(dataset), *sum = NULL;
    const char *key = NULL;
    json_object_foreach (sums, key, sum)
        fprintf(out, "  %-11s %s\n", key, text_count((uint64_t)json_integer_value(sum)).text);
    json_decref(sums);
}
