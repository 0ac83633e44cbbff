#include "unpacker/tools/merge/joint_description.h"

#include "common/text.h"
#include "unpacker/formats/description.h"

#include <string.h>

static void note_first(const char **first, bool fits, const char *path)
{
    if (fits && !*first)
        *first = path;
}

static int check_settings(struct joint_description *joint, const struct digi_reader *reader,
                          struct error *error)
{
    note_first(&joint->known_path, reader->settings, reader->path);
    note_first(&joint->unknown_path, !reader->settings, reader->path);
    if (!joint->settings)
        joint->settings = json_incref(reader->settings);
    const char *name =
        reader->settings ? settings_difference(joint->settings, reader->settings) : NULL;
    if (!name)
        return 0;
    error_set(error, ERROR_FOREIGN, "%s: made with other settings than %s: %s is %s here, %s there",
              reader->path, joint->known_path, name, settings_value(reader->settings, name).text,
              settings_value(joint->settings, name).text);
    return error_remedy(error, "unpack all parts with the same options and parameter files");
}

static int add_links(struct joint_description *joint, struct digi_reader *reader,
                     struct error *error)
{
    struct link_tables more = {0}, *sum = &joint->links;
    if (!sum->counters)
        return digi_reader_links(reader, sum, error);
    int status = digi_reader_links(reader, &more, error);
    if (status == 0 && more.count != sum->count)
        status = error_set(error, ERROR_FOREIGN, "%s: made with another cabling than %s",
                           reader->path, joint->known_path);
    for (size_t link = 0; status == 0 && link < sum->count; link++)
        counters_add(&sum->counters[link], &more.counters[link]);
    link_tables_free(&more);
    return status;
}

/* Where parts differ, the first one's path of a parameter file stands for all, as the checksums
 * agree. One cut-off part marks the whole. Anything else, such as a --skip, is left out. */
static json_t *find_shared(json_t *earlier, const json_t *description)
{
    json_t *shared = json_object(), *value = NULL;
    const char *key = NULL;
    json_object_foreach (earlier, key, value) {
        const json_t *other = json_object_get(description, key);
        bool is_path = strcmp(key, "readout") == 0 ||
                       (text_ends_with(key, "_file") && strcmp(key, "setup_file") != 0);
        if (json_is_boolean(value))
            json_object_set_new(shared, key,
                                json_boolean(json_is_true(value) || json_is_true(other)));
        else if (is_path || json_equal(value, other))
            json_object_set(shared, key, value);
    }
    return shared;
}

static int add_full_part(struct joint_description *joint, struct digi_reader *reader,
                         struct error *error)
{
    json_t *earlier = joint->shared;
    joint->shared = find_shared(earlier ? earlier : reader->description, reader->description);
    json_decref(earlier);
    if (!joint->shared)
        return error_no_memory(error);
    size_t i = 0;
    json_t *input = NULL;
    json_array_foreach (json_object_get(reader->description, "input"), i, input)
        json_object_set_new(joint->inputs, json_string_value(input), json_null());
    for (int counter = 0; counter < COUNTER_KINDS; counter++)
        joint->total.of[counter] += (uint64_t)json_integer_value(
            json_object_get(reader->description, counter_specs[counter].name));
    note_first(&joint->pulser_path, joint->total.of[COUNT_PULSER_DIGIS] > 0, reader->path);
    note_first(&joint->events_path, joint->total.of[COUNT_TRIGGERS] > 0, reader->path);
    return add_links(joint, reader, error);
}

int joint_description_add(struct joint_description *joint, struct digi_reader *reader,
                          struct error *error)
{
    if (!joint->parts) {
        joint->parts = json_array();
        joint->inputs = json_object();
    }
    if (!joint->inputs || json_array_append_new(joint->parts, json_from_text(reader->path)) < 0)
        return error_no_memory(error);
    if (check_settings(joint, reader, error) < 0)
        return -1;
    bool is_bare = !reader->description || json_object_get(reader->description, DIGIS_ONLY);
    note_first(&joint->bare_path, is_bare, reader->path);
    return is_bare ? 0 : add_full_part(joint, reader, error);
}

json_t *joint_description_make(const struct joint_description *joint)
{
    json_t *description = json_object();
    if (joint->bare_path) {
        json_object_update(description, joint->unknown_path ? NULL : joint->settings);
        json_object_set_new(description, DIGIS_ONLY, json_true());
    } else {
        json_t *inputs = json_array(), *unused = NULL;
        const char *input = NULL;
        json_object_foreach (joint->inputs, input, unused)
            json_array_append_new(inputs, json_string(input));
        json_object_update(description, joint->shared);
        json_object_set_new(description, "input", inputs);
        json_add_counters(description, &joint->total);
    }
    json_object_set(description, MERGED_FROM, joint->parts);
    return description;
}

void joint_description_free(struct joint_description *joint)
{
    json_decref(joint->settings);
    json_decref(joint->shared);
    json_decref(joint->parts);
    json_decref(joint->inputs);
    link_tables_free(&joint->links);
}
