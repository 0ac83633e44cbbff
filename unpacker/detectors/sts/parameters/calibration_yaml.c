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

static const struct node *next_key(const struct tree *tree, const struct node *key)
{
    return tree_next(tree, tree_next(tree, key));
}

/* `feb` is NULL if there is no such FEB. */
static int read_channels(const struct tree *tree, const struct node *list,
                         struct feb_calibration *feb, struct error *error)
{
    static const struct quantity channel_number = {"a channel", INT64_MIN, INT64_MAX};
    if (tree_expect(tree, list, NODE_LIST, "the channels of a FEB", error) < 0)
        return -1;
    for (const struct node *item = tree_first(tree, list); item; item = tree_next(tree, item)) {
        int64_t channel;
        if (tree_integer(tree, item, channel_number, &channel, error) < 0)
            return -1;
        if (feb && channel >= 0 && channel < FEB_CHANNELS)
            feb->masked[channel] = true;
        else if (feb)
            file_warn(tree->file, item->line, "channel %" PRId64 " does not exist, and is ignored",
                      channel);
    }
    return 0;
}

static int read_mask(const struct tree *tree, struct calibration *calibration, size_t feb_count,
                     struct error *error)
{
    static const struct quantity feb_number = {"a FEB", INT64_MIN, INT64_MAX};
    if (tree_expect(tree, tree->nodes, NODE_MAP, "a mask file", error) < 0)
        return -1;
    const struct node *first = tree_first(tree, tree->nodes), *key = first;
    while (key && !tree_is_integer(tree, key))
        key = next_key(tree, key);
    if (first && !key)
        return file_error(tree->file, first->line, error, "expected a FEB number, not %s",
                          token_quote(tree_token(tree, first)).text);

    bool is_seen[MAX_FEBS] = {false};
    for (key = first; key; key = next_key(tree, key)) {
        int64_t feb;
        if (!tree_is_integer(tree, key)) {
            file_warn(tree->file, key->line, "the key %s is no FEB number, and is ignored",
                      token_quote(tree_token(tree, key)).text);
            continue;
        }
        if (tree_integer(tree, key, feb_number, &feb, error) < 0)
            return -1;
        bool exists = feb >= 0 && feb < (int64_t)feb_count;
        if (!exists)
            file_warn(tree->file, key->line,
                      "FEB %" PRId64 " is not in the readout, and is ignored", feb);
        else if (is_seen[feb])
            return file_error(tree->file, key->line, error,
                              "FEB %" PRId64 " is given twice; join its two lists", feb);
        else
            is_seen[feb] = true;
        if (read_channels(tree, tree_next(tree, key), exists ? &calibration->febs[feb] : NULL,
                          error) < 0)
            return -1;
    }
    return tree_check_end(tree, NULL, error);
}

int read_yaml_mask(struct calibration *calibration, const struct cabling *cabling,
                   struct parameter_file *file, struct error *error)
{
    struct tree tree;
    int status = tree_parse(&tree, file, error);
    if (status == 0)
        status = read_mask(&tree, calibration, cabling->feb_count, error);
    tree_free(&tree);
    return status < 0 ? explain(error, MASK_FORM) : 0;
}

static int read_row(const struct tree *tree, const struct node *row, double *coefficients,
                    uint8_t *length, struct error *error)
{
    if (tree_expect(tree, row, NODE_LIST, "a row of coefficients", error) < 0)
        return -1;
    const struct node *item = tree_first(tree, row);
    for (; item && *length < WALK_COEFFICIENTS; item = tree_next(tree, item))
        if (file_real(tree->file, tree_token(tree, item), TIME_CORRECTION,
                      &coefficients[(*length)++], error) < 0)
            return -1;
    if (item)
        file_warn(tree->file, item->line, "the coefficients after the first %d are ignored",
                  WALK_COEFFICIENTS);
    return 0;
}

static int read_module(const struct tree *tree, const struct node *key,
                       const struct module_index *index, struct error *error)
{
    static const struct quantity module_address = {"a module address", 0, UINT32_MAX};
    const struct node *rows = tree_next(tree, key);
    int64_t address;
    if (tree_integer(tree, key, module_address, &address, error) < 0 ||
        tree_expect(tree, rows, NODE_LIST, "the rows of a module", error) < 0)
        return -1;
    struct module_walk *walk = module_index_find(index, (uint32_t)address);
    if (!walk) {
        file_warn(tree->file, key->line,
                  "module 0x%08" PRIx64 " is not in the readout, and is ignored", address);
        return 0;
    }
    if (walk->is_listed)
        return file_error(tree->file, key->line, error, "module 0x%08" PRIx64 " is given twice",
                          address);
    walk->is_listed = true;
    const struct node *row = tree_first(tree, rows);
    for (int asic = 0; row && asic < MODULE_ASICS; asic++, row = tree_next(tree, row))
        if (read_row(tree, row, walk->rows[asic], &walk->lengths[asic], error) < 0)
            return -1;
    if (row)
        file_warn(tree->file, row->line, "the rows after the first %d are ignored", MODULE_ASICS);
    return 0;
}

static int read_walk(const struct tree *tree, const struct module_index *index,
                     int32_t *time_offset, struct error *error)
{
    static const char *const keys[] = {"timeOffset", "WalkMap", NULL};
    static const struct quantity offset_in_ns = {"a time offset in whole ns", INT32_MIN, INT32_MAX};
    const struct node *values[2];
    int64_t offset;
    if (tree_fields(tree, tree->nodes, "a walk file", keys, 2, values, error) < 0 ||
        tree_integer(tree, values[0], offset_in_ns, &offset, error) < 0 ||
        tree_expect(tree, values[1], NODE_MAP, "WalkMap", error) < 0)
        return -1;
    *time_offset = (int32_t)offset;
    uint32_t rows = MODULE_ASICS, fewest_before = MODULE_ASICS;
    for (const struct node *key = tree_first(tree, values[1]); key; key = next_key(tree, key)) {
        if (read_module(tree, key, index, error) < 0)
            return -1;
        fewest_before = rows < fewest_before ? rows : fewest_before;
        rows = tree_next(tree, key)->count;
    }
    bool ends_short = values[1]->count > 2 && fewest_before == MODULE_ASICS && rows < MODULE_ASICS;
    return tree_check_end(tree, ends_short ? "only the last module lacks rows" : NULL, error);
}

int read_yaml_walk(struct calibration *calibration, const struct cabling *cabling,
                   struct parameter_file *file, struct error *error)
{
    struct module_index index;
    if (module_index_open(&index, cabling, calibration, error) < 0)
        return -1;
    struct tree tree;
    int status = tree_parse(&tree, file, error);
    if (status == 0)
        status = read_walk(&tree, &index, &calibration->time_offset, error);
    tree_free(&tree);
    module_index_close(&index);
    return status < 0 ? explain(error, WALK_FORM) : 0;
}
