#include "unpacker/formats/description.h"

#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    LONGEST_SETTING = 256 /* a list of ADC cuts can be far longer */
};

/* The settings `adc_cut` and `duplicates` share their names with counters. */
static void add_parameters(json_t *values, json_t *parameters)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (parameters, name, value) {
        char key[256];
        const char *suffix = "";
        for (int i = 0; i < COUNTER_KINDS; i++)
            if (strcmp(name, counter_specs[i].name) == 0)
                suffix = "_setting";
        snprintf(key, sizeof key, "%s%s", name, suffix);
        json_object_set(values, key, value);
    }
}

static int add_masked_channels(json_t *values, const struct unpack_settings *settings)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return -1;
    for (size_t feb = 0; feb < settings->cabling->feb_count; feb++)
        for (int channel = 0; channel < FEB_CHANNELS; channel++)
            if (settings->calibration->febs[feb].masked[channel])
                fprintf(out, " %zu %d", feb, channel);
    int status = fclose(out) == 0
                     ? json_object_set_new(values, MASKED_CHANNELS, json_string(text + (size > 0)))
                     : -1;
    free(text);
    return status;
}

json_t *description_of_run(const struct unpack_settings *settings)
{
    json_t *inputs = json_array();
    for (size_t i = 0; i < settings->input_count; i++)
        json_array_append_new(inputs, json_from_text(settings->inputs[i]));
    // clang-format off
    json_t *values = json_pack("{so ss sb so sb sI}",
        "input", inputs,
        "rules", rules_names[settings->rules],
        "verbatim", settings->verbatim,
        "readout", json_from_text(settings->cabling->name),
        "allow_truncated", settings->allow_truncated,
        "skip", (json_int_t)settings->skip);
    // clang-format on
    if (settings->has_limit)
        json_object_set_new(values, "limit", json_from_unsigned(settings->limit));
    if (settings->trigger.threshold)
        json_object_update_new(values, json_pack("{ss sb}", "trigger",
                                                 trigger_format(&settings->trigger).text,
                                                 "events_only", settings->events_only));
    add_parameters(values, settings->parameters);
    if (!json_object_get(values, "mask_checksum") || add_masked_channels(values, settings) == 0)
        return values;
    json_decref(values);
    return NULL;
}

bool description_is_verbatim(const json_t *description)
{
    return !json_is_false(json_object_get(description, "verbatim"));
}

bool description_has_pulser(const json_t *description)
{
    const char *rules = json_string_value(json_object_get(description, "rules"));
    bool is_production = rules && strcmp(rules, rules_names[RULES_PRODUCTION]) == 0;
    return (is_production || !description_is_verbatim(description)) &&
           !json_object_get(description, DIGIS_ONLY);
}

bool description_has_events(const json_t *description)
{
    return json_object_get(description, "trigger") && !json_object_get(description, DIGIS_ONLY);
}

static bool is_setting(const json_t *description, const char *key)
{
    static const char *const names[] = {"rules", "time_offset", "trigger", "events_only", NULL};
    for (const char *const *name = names; *name; name++)
        if (strcmp(key, *name) == 0)
            return true;
    /* Only the name of a built-in cabling is no path. */
    if (strcmp(key, "readout") == 0)
        return !json_object_get(description, "readout_checksum");
    return text_ends_with(key, "_checksum") || text_ends_with(key, "_setting");
}

static json_t *shortened(json_t *value)
{
    size_t size = json_string_length(value);
    if (size <= LONGEST_SETTING)
        return json_incref(value);
    return json_sprintf("xxh3_64:%016" PRIx64, XXH3_64bits(json_string_value(value), size));
}

json_t *description_settings(json_t *description)
{
    if (!json_is_string(json_object_get(description, "rules")))
        return NULL;
    json_t *settings = json_object(), *value = NULL;
    const char *key = NULL;
    json_object_foreach (description, key, value)
        if (is_setting(description, key) && (json_is_string(value) || json_is_boolean(value)))
            json_object_set_new(settings, key, shortened(value));
    json_object_set_new(settings, "verbatim", json_boolean(description_is_verbatim(description)));
    return settings;
}

static const char *first_unmatched(json_t *settings, const json_t *other)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, key, value)
        if (!json_equal(value, json_object_get(other, key)))
            return key;
    return NULL;
}

const char *settings_difference(json_t *a, json_t *b)
{
    const char *key = first_unmatched(a, b);
    return key ? key : first_unmatched(b, a);
}

struct setting_text settings_value(const json_t *settings, const char *name)
{
    struct setting_text value = {""};
    if (!json_dumpb(json_object_get(settings, name), value.text, sizeof value.text - 1,
                    JSON_ENCODE_ANY))
        return (struct setting_text){"not set"};
    return value;
}
