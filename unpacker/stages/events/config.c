#include "unpacker/stages/events/config.h"

#include "unpacker/parameters/yaml_tree.h"

#include <stdlib.h>
#include <strings.h>

const char *const event_detector_names[EVENT_DETECTORS] = {"sts",   "bmon", "tof", "much", "trd",
                                                           "trd2d", "rich", "psd", "fsd"};

static const struct quantity any_time = {"a time in ns", INT64_MIN, INT64_MAX};
static const struct quantity any_count = {"a count", 0, INT32_MAX};

/* Gives EVENT_DETECTORS for any other name. */
static enum event_detector detector_named(struct node name)
{
    enum event_detector detector = 0;
    while (detector < EVENT_DETECTORS &&
           (name.kind != NODE_SCALAR ||
            strcasecmp(node_token(name).start, event_detector_names[detector]) != 0))
        detector++;
    return detector;
}

static int refuse_detector(struct node name, struct error *error)
{
    node_error(name, error, "%s is no detector", token_quote(node_token(name)).text);
    return error_remedy(error, "write STS, BMON, TOF, MUCH, TRD, TRD2D or RICH");
}

static int read_trigger(struct event_config *config, struct node map, struct error *error)
{
    struct keys {
        struct node detector, window, dead_time;
        uint32_t threshold;
    } keys;
    static const struct field fields[] = {
        FIELD(struct keys, detector, "detector"),
        FIELD(struct keys, window, "window"),
        FIELD(struct keys, threshold, "threshold", .quantity = &any_count),
        FIELD(struct keys, dead_time, "deadtime"),
        {0},
    };
    if (node_read_fields(map, "the trigger", fields, &keys, error) < 0 ||
        node_double(keys.window, any_time, &config->window, error) < 0 ||
        node_double(keys.dead_time, any_time, &config->dead_time, error) < 0)
        return -1;
    if (config->window < 0)
        return node_error(keys.window, error, "the trigger's window cannot be negative");
    config->threshold = keys.threshold > 0 ? keys.threshold : 1;
    config->detector = detector_named(keys.detector);
    return config->detector == EVENT_DETECTORS ? refuse_detector(keys.detector, error) : 0;
}

/* Each of these reads one detector's entry of a map. */
typedef int entry_reader(struct event_config *config, enum event_detector detector,
                         struct node value, struct error *error);

static int read_window(struct event_config *config, enum event_detector detector, struct node value,
                       struct error *error)
{
    struct event_part *part = &config->parts[detector];
    part->has_window = true;
    if (node_expect_items(value, "a window, [start, end],", 2, 2, error) < 0 ||
        node_double(node_item(value, 0), any_time, &part->low, error) < 0)
        return -1;
    return node_double(node_item(value, 1), any_time, &part->high, error);
}

static int read_count(struct node value, uint32_t *count, struct error *error)
{
    int64_t number = 0;
    int status = node_integer(value, any_count, &number, error);
    *count = (uint32_t)number;
    return status;
}

static int read_min_digis(struct event_config *config, enum event_detector detector,
                          struct node value, struct error *error)
{
    return read_count(value, &config->parts[detector].min_digis, error);
}

static int read_min_layers(struct event_config *config, enum event_detector detector,
                           struct node value, struct error *error)
{
    if (read_count(value, &config->parts[detector].min_layers, error) < 0)
        return -1;
    if (config->parts[detector].min_layers > 0 && detector != EVENT_STS && detector != EVENT_TOF)
        return node_error(value, error, "only STS and TOF have layers for minLayers");
    return 0;
}

static int compare_addresses(const void *one, const void *other)
{
    const uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;
    return (a > b) - (a < b);
}

static int read_mask(struct event_config *config, enum event_detector detector, struct node value,
                     struct error *error)
{
    static const struct quantity address = {"an address", 0, UINT32_MAX};
    struct event_part *part = &config->parts[detector];
    if (!(part->masked = calloc(value.count + 1, sizeof *part->masked)))
        return error_no_memory(error);
    if (node_read_array(value, "the masked channels", &address, part->masked, value.count, error) <
        0)
        return -1;
    part->masked_count = value.count;
    qsort(part->masked, part->masked_count, sizeof *part->masked, compare_addresses);
    return 0;
}

static int read_entries(struct event_config *config, struct node map, const char *what,
                        entry_reader *read, struct error *error)
{
    bool is_known[EVENT_DETECTORS] = {0};
    if (node_expect_map(map, what, error) < 0)
        return -1;
    for (size_t i = 0; i < map.count; i++) {
        const struct node name = node_key(map, i);
        const enum event_detector detector = detector_named(name);
        if (detector == EVENT_DETECTORS) {
            /* CbmRoot passes over another name among the windows alone. */
            if (read != read_window)
                return refuse_detector(name, error);
            node_warn(name, "%s is no detector, and is ignored",
                      token_quote(node_token(name)).text);
            continue;
        }
        if (is_known[detector])
            return node_error(name, error, "%s names %s twice", what,
                              token_quote(node_token(name)).text);
        is_known[detector] = true;
        if (read(config, detector, node_value(map, i), error) < 0)
            return -1;
    }
    return 0;
}

static int read_selector(struct event_config *config, struct node map, struct error *error)
{
    struct keys {
        struct node digis, layers, masks;
    } keys;
    static const struct field fields[] = {
        FIELD(struct keys, digis, "minDigis", .is_optional = true),
        FIELD(struct keys, layers, "minLayers", .is_optional = true),
        FIELD(struct keys, masks, "maskedChannels", .is_optional = true),
        {0},
    };
    if (node_read_fields(map, "the selector", fields, &keys, error) < 0 ||
        read_entries(config, keys.digis, "minDigis", read_min_digis, error) < 0 ||
        read_entries(config, keys.layers, "minLayers", read_min_layers, error) < 0)
        return -1;
    return read_entries(config, keys.masks, "maskedChannels", read_mask, error);
}

static int refuse_other_kinds(struct node root, struct error *error)
{
    static const char *const triggers[] = {"v0trigger", "hit_mult_trigger"};
    for (size_t i = 0; i < sizeof triggers / sizeof *triggers; i++) {
        const struct node other = node_find(root, triggers[i]);
        if (other.kind == NODE_ABSENT)
            continue;
        node_error(other, error, "%s replaces the digi trigger, the only one that cbmunpack has",
                   triggers[i]);
        return error_remedy(error, "remove that key");
    }
    const struct node windows = node_find(node_find(root, "eventbuilder"), "windows");
    if (windows.kind == NODE_ABSENT)
        return 0;
    node_error(windows, error, "this is the older layout, which cbmreco cannot read either");
    return error_remedy(error, "put the detectors right below eventbuilder, without windows");
}

static int read_root(struct event_config *config, struct node root, struct error *error)
{
    struct keys {
        struct node trigger, windows, selector;
    } keys;
    static const struct field fields[] = {
        FIELD(struct keys, trigger, "trigger"),
        FIELD(struct keys, windows, "eventbuilder"),
        FIELD(struct keys, selector, "selector", .is_optional = true),
        {0},
    };
    if (refuse_other_kinds(root, error) < 0 ||
        node_read_fields(root, "an event configuration", fields, &keys, error) < 0 ||
        read_trigger(config, keys.trigger, error) < 0 ||
        read_entries(config, keys.windows, "eventbuilder", read_window, error) < 0)
        return -1;
    return read_selector(config, keys.selector, error);
}

int event_config_read(struct event_config *config, struct parameter_file *file, struct error *error)
{
    struct tree tree;
    int status = tree_load(&tree, file, error);
    if (status == 0)
        status = read_root(config, tree.root, error);
    tree_free(&tree);
    return status;
}

bool event_part_masks(const struct event_part *part, uint32_t address)
{
    return part->masked_count > 0 &&
           bsearch(&address, part->masked, part->masked_count, sizeof address, compare_addresses);
}

void event_config_free(struct event_config *config)
{
    for (size_t i = 0; i < EVENT_DETECTORS; i++)
        free(config->parts[i].masked);
}
