#include "unpacker/detectors/sts/report/provenance.h"

#include <string.h>

static const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* HDF5 has numbers for booleans. */
static bool is_set(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_true(value) || json_integer_value(value) != 0;
}

struct provenance provenance_from_json(const json_t *object)
{
    struct provenance provenance = {
        .has_portable_febs = is_set(object, "portable_febs"),
        .verbatim = !json_is_false(json_object_get(object, "verbatim")), /* 0.1.0 does not say */
        .run = (uint64_t)json_integer_value(json_object_get(object, "run")),
        .events_only = is_set(object, "events_only"),
        .truncated = is_set(object, "truncated"),
        .has_unknown_rules = is_set(object, "unknown_rules"),
        .has_unknown_mode = is_set(object, "unknown_mode") || is_set(object, "unknown_rules"),
        .has_unknown_mask = is_set(object, "unknown_mask"),
        .inferred_digis = (uint64_t)json_integer_value(json_object_get(object, "inferred_digis")),
        .has_sampled_maps = is_set(object, "sampled_maps"),
    };
    for (int rules = 0; rules_names[rules]; rules++)
        if (strcmp(text_in(object, "rules"), rules_names[rules]) == 0)
            provenance.rules = (enum rules)rules;
    snprintf(provenance.readout, sizeof provenance.readout, "%s", text_in(object, "readout"));
    snprintf(provenance.trigger, sizeof provenance.trigger, "%s", text_in(object, "trigger"));
    return provenance;
}

json_t *provenance_to_json(const struct provenance *provenance)
{
    // clang-format off
    return json_pack("{so ss sb so so sb sb sb sb sb sb so sb}",
        "run", json_from_unsigned(provenance->run),
        "rules", rules_names[provenance->rules],
        "verbatim", provenance->verbatim,
        "readout", json_from_text(provenance->readout),
        "trigger", json_from_text(provenance->trigger),
        "portable_febs", provenance->has_portable_febs,
        "events_only", provenance->events_only,
        "truncated", provenance->truncated,
        "unknown_rules", provenance->has_unknown_rules,
        "unknown_mode", provenance->has_unknown_mode,
        "unknown_mask", provenance->has_unknown_mask,
        "inferred_digis", json_from_unsigned(provenance->inferred_digis),
        "sampled_maps", provenance->has_sampled_maps);
    // clang-format on
}

bool provenance_has_overlap(const struct provenance *provenance)
{
    return provenance->verbatim && provenance->rules != RULES_PRODUCTION &&
           !provenance->has_unknown_mode;
}

int provenance_add(struct provenance *sum, const struct provenance *more, struct error *error)
{
    if ((more->rules == RULES_CBMRECO) != (sum->rules == RULES_CBMRECO)) {
        error_set(
            error, ERROR_USAGE,
            "its rules are %s and those of earlier inputs %s, which number channels otherwise",
            rules_names[more->rules], rules_names[sum->rules]);
        return error_remedy(error, "make a report of each kind");
    }
    sum->has_mixed_settings |= more->rules != sum->rules || more->events_only != sum->events_only ||
                               provenance_has_overlap(more) != provenance_has_overlap(sum) ||
                               strcmp(more->readout, sum->readout) != 0 ||
                               strcmp(more->trigger, sum->trigger) != 0;
    sum->has_portable_febs &= more->has_portable_febs || !*more->readout;
    sum->run = more->run;
    sum->inferred_digis += more->inferred_digis;
    sum->has_sampled_maps |= more->has_sampled_maps;
    sum->truncated |= more->truncated;
    sum->has_unknown_rules |= more->has_unknown_rules;
    sum->has_unknown_mask |= more->has_unknown_mask;
    return 0;
}
