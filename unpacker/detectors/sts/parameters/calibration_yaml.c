/* The tables of the cbmreco rules. */
#include "unpacker/detectors/sts/parameters/calibration_files.h"

#include "unpacker/detectors/sts/parameters/module_index.h"
#include "unpacker/parameters/yaml_tree.h"

#include <inttypes.h>

#define MASK_FORM                                                                                  \
    "under --rules cbmreco a mask is YAML with lines 'FEB: [channels]', as StsChannelMaskSet.yaml"
#define WALK_FORM                                                                                  \
    "under --rules cbmreco a walk table is YAML with timeOffset and WalkMap, as StsWalkMap.yaml"

static int explain(struct error *error, const char *form)
{
    return *error->remedy ? -1 : error_remedy(error, "%s", form);
}

/* `feb` is NULL if there is no such FEB. */
static int read_channels(struct node list, struct feb_calibration *feb, struct error *error)
{
    static const struct quantity channel_number = {"a channel", INT64_MIN, INT64_MAX};
    if (node_expect_list(list, "the channels of a FEB", error) < 0)
        return -1;
    for (size_t i = 0; i < list.count; i++) {
        struct node item = node_item(list, i);
        int64_t channel;
        if (node_integer(item, channel_number, &channel, error) < 0)
            return -1;
        if (feb && channel >= 0 && channel < FEB_CHANNELS)
            feb->masked[channel] = true;
        else if (feb)
            node_warn(item, "channel %" PRId64 " does not exist, and is ignored", channel);
    }
    return 0;
}

static int read_mask(struct node mask, struct calibration *calibration, size_t feb_count,
                     struct error *error)
{
    static const struct quantity feb_number = {"a FEB", INT64_MIN, INT64_MAX};
    if (node_expect_map(mask, "a mask file", error) < 0)
        return -1;
    size_t first_number = 0;
    while (first_number < mask.count && !node_is_integer(node_key(mask, first_number)))
        first_number++;
    if (mask.count > 0 && first_number == mask.count)
        return node_error(mask, error, "expected a FEB number, not %s",
                          token_quote(node_token(node_key(mask, 0))).text);

    bool is_seen[MAX_FEBS] = {false};
    for (size_t i = 0; i < mask.count; i++) {
        struct node key = node_key(mask, i);
        int64_t feb;
        if (!node_is_integer(key)) {
            node_warn(key, "the key %s is no FEB number, and is ignored",
                      token_quote(node_token(key)).text);
            continue;
        }
        if (node_integer(key, feb_number, &feb, error) < 0)
            return -1;
        bool exists = feb >= 0 && feb < (int64_t)feb_count;
        if (!exists)
            node_warn(key, "FEB %" PRId64 " is not in the readout, and is ignored", feb);
        else if (is_seen[feb])
            return node_error(key, error, "FEB %" PRId64 " is given twice; join its two lists",
                              feb);
        else
            is_seen[feb] = true;
        if (read_channels(node_value(mask, i), exists ? &calibration->febs[feb] : NULL, error) < 0)
            return -1;
    }
    return tree_check_end(mask.tree, NULL, error);
}

int read_yaml_mask(struct calibration *calibration, const struct cabling *cabling,
                   struct parameter_file *file, struct error *error)
{
    struct tree tree;
    int status = tree_load(&tree, file, error);
    if (status == 0)
        status = read_mask(tree.root, calibration, cabling->feb_count, error);
    tree_free(&tree);
    return status < 0 ? explain(error, MASK_FORM) : 0;
}

static int read_row(struct node row, double *coefficients, uint8_t *length, struct error *error)
{
    if (node_expect_list(row, "a row of coefficients", error) < 0)
        return -1;
    for (*length = 0; *length < row.count && *length < WALK_COEFFICIENTS; ++*length)
        if (node_double(node_item(row, *length), TIME_CORRECTION, &coefficients[*length], error) <
            0)
            return -1;
    if (row.count > WALK_COEFFICIENTS)
        node_warn(node_item(row, WALK_COEFFICIENTS),
                  "the coefficients after the first %d are ignored", WALK_COEFFICIENTS);
    return 0;
}

static int read_module(struct node key, struct node rows, const struct module_index *index,
                       struct error *error)
{
    static const struct quantity module_address = {"a module address", 0, UINT32_MAX};
    int64_t address;
    if (node_integer(key, module_address, &address, error) < 0 ||
        node_expect_list(rows, "the rows of a module", error) < 0)
        return -1;
    struct module_walk *walk = module_index_find(index, (uint32_t)address);
    if (!walk) {
        node_warn(key, "module 0x%08" PRIx64 " is not in the readout, and is ignored", address);
        return 0;
    }
    if (walk->is_listed)
        return node_error(key, error, "module 0x%08" PRIx64 " is given twice", address);
    walk->is_listed = true;
    for (size_t asic = 0; asic < rows.count && asic < MODULE_ASICS; asic++)
        if (read_row(node_item(rows, asic), walk->rows[asic], &walk->lengths[asic], error) < 0)
            return -1;
    if (rows.count > MODULE_ASICS)
        node_warn(node_item(rows, MODULE_ASICS), "the rows after the first %d are ignored",
                  MODULE_ASICS);
    return 0;
}

struct walk_file {
    int32_t time_offset;
    struct node modules;
};

static int read_walk(const struct tree *tree, const struct module_index *index,
                     int32_t *time_offset, struct error *error)
{
    static const struct quantity offset_in_ns = {"a time offset in whole ns", INT32_MIN, INT32_MAX};
    static const struct field fields[] = {
        FIELD(struct walk_file, time_offset, "timeOffset", .quantity = &offset_in_ns),
        FIELD(struct walk_file, modules, "WalkMap"),
        {0},
    };
    struct walk_file walk;
    if (node_read_fields(tree->root, "a walk file", fields, &walk, error) < 0 ||
        node_expect_map(walk.modules, "WalkMap", error) < 0)
        return -1;
    *time_offset = walk.time_offset;
    size_t rows = MODULE_ASICS, fewest_before = MODULE_ASICS;
    for (size_t i = 0; i < walk.modules.count; i++) {
        if (read_module(node_key(walk.modules, i), node_value(walk.modules, i), index, error) < 0)
            return -1;
        fewest_before = rows < fewest_before ? rows : fewest_before;
        rows = node_value(walk.modules, i).count;
    }
    bool ends_short =
        walk.modules.count > 1 && fewest_before == MODULE_ASICS && rows < MODULE_ASICS;
    return tree_check_end(tree, ends_short ? "only the last module lacks rows" : NULL, error);
}

int read_yaml_walk(struct calibration *calibration, const struct cabling *cabling,
                   struct parameter_file *file, struct error *error)
{
    struct module_index index;
    if (module_index_open(&index, cabling, calibration, error) < 0)
        return -1;
    struct tree tree;
    int status = tree_load(&tree, file, error);
    if (status == 0)
        status = read_walk(&tree, &index, &calibration->time_offset, error);
    tree_free(&tree);
    module_index_close(&index);
    return status < 0 ? explain(error, WALK_FORM) : 0;
}
