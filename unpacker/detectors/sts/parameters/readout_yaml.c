/* The readout in YAML. The layout of 2023 has one table of e-links for all links. That of 2025 has
 * one for links with five FEBs and one for links with a single FEB. */
#include "unpacker/detectors/sts/parameters/readout.h"

#include "unpacker/parameters/yaml_tree.h"

#include <stdlib.h>

enum {
    ASICS_PER_FEB,
    MODULES,
    COMPONENTS,
    ELINKS_2023,
    ELINKS_FIVE_FEBS,
    ELINKS_ONE_FEB,
    TOP_KEYS
};
static const char *const top_keys[] = {"numAsicsPerFeb", "modules",      "components", "elinks",
                                       "elinksFeb8_1",   "elinksFeb8_5", NULL};

enum {
    FEB_MODULES,
    FEB_SIDES,
    FEB_PULSERS,
    EQUIPMENT,
    COMPONENT_KEYS
};
static const char *const component_keys[] = {"feb2module", "feb2moduleSide", "febIsPulser",
                                             "equipmentId", NULL};

struct named_table {
    const char *name;
    struct elink_table table;
    int32_t highest_feb;
    unsigned highest_feb_line;
};

struct document {
    struct readout *readout;
    struct tree tree;
    struct named_table five_febs, one_feb;
    bool takes_any_feb_count;
};

static int check_length(const struct tree *tree, const struct node *list, const char *name,
                        uint32_t longest, struct error *error)
{
    if (tree_expect(tree, list, NODE_LIST, name, error) < 0)
        return -1;
    if (list->count == 0)
        return file_error(tree->file, list->line, error, "%s is empty", name);
    if (list->count > longest)
        return file_error_of_kind(tree->file, list->line, error, ERROR_TOO_LARGE,
                                  "%s has more than %u entries", name, longest);
    return 0;
}

static int read_module(struct document *document, const struct node *module, struct error *error)
{
    static const char *const keys[] = {"address", "type", NULL};
    const struct tree *tree = &document->tree;
    const struct node *values[2];
    int64_t address, type;
    if (tree_fields(tree, module, "a module", keys, 2, values, error) < 0 ||
        tree_integer(tree, values[0], readout_address, &address, error) < 0 ||
        tree_integer(tree, values[1], any_integer, &type, error) < 0)
        return -1;
    readout_add_module(document->readout, (uint32_t)address, type, module->line);
    return 0;
}

static int read_elink(const struct tree *tree, const struct node *elink,
                      struct elink_target *target, struct error *error)
{
    static const char *const keys[] = {"toFeb", "toAsicFebA", "toAsicFebB", NULL};
    static const struct quantity feb_number = {"a FEB", UNCONNECTED, MAX_FEBS - 1};
    static const struct quantity asic_number = {"an ASIC", 0, UINT32_MAX};
    const struct node *values[3];
    int64_t feb, asic;
    if (tree_fields(tree, elink, "an e-link", keys, 3, values, error) < 0 ||
        tree_integer(tree, values[0], feb_number, &feb, error) < 0)
        return -1;
    target->feb = (int32_t)feb;
    for (int type = 0; type < 2 && feb != UNCONNECTED; type++) {
        if (tree_integer(tree, values[1 + type], asic_number, &asic, error) < 0)
            return -1;
        target->positions[type] = (uint8_t)(asic % FEB_ASICS);
    }
    return 0;
}

static int read_table(const struct document *document, const struct node *list, const char *name,
                      struct named_table *named, struct error *error)
{
    const struct tree *tree = &document->tree;
    bool is_cbmreco = document->readout->rules == RULES_CBMRECO;
    uint32_t reachable = is_cbmreco ? LINK_ELINKS : ELINK_VALUES;
    struct elink_table *table = &named->table;
    named->name = name;
    if (!list)
        return 0;
    if (tree_expect(tree, list, NODE_LIST, name, error) < 0)
        return -1;
    const struct node *elink = tree_first(tree, list);
    for (; elink && table->count < reachable; elink = tree_next(tree, elink)) {
        struct elink_target *target = &table->targets[table->count++];
        if (read_elink(tree, elink, target, error) < 0)
            return -1;
        if (target->feb > named->highest_feb) {
            named->highest_feb = target->feb;
            named->highest_feb_line = elink->line;
        }
    }
    if (elink)
        file_warn(tree->file, elink->line, "e-links from %u up are out of range, and are ignored",
                  reachable);
    if (table->count == 0 || table->count >= LINK_ELINKS)
        return 0;
    if (tree->lacks_end_mark)
        return tree_check_end(tree, "the table of e-links is short", error);
    if (is_cbmreco)
        file_warn(tree->file, list->line, "%s has %u of %d e-links; the others are unconnected",
                  name, table->count, LINK_ELINKS);
    return 0;
}

static int read_tables(struct document *document, const struct node *const *top,
                       struct error *error)
{
    int key = top[ELINKS_FIVE_FEBS] || (top[ELINKS_ONE_FEB] && !top[ELINKS_2023]) ? ELINKS_FIVE_FEBS
                                                                                  : ELINKS_2023;
    if (key != ELINKS_2023 && top[ELINKS_2023])
        file_warn(document->tree.file, top[ELINKS_2023]->line,
                  "elinks is ignored beside elinksFeb8_1");
    document->takes_any_feb_count =
        key == ELINKS_2023 && !top[ELINKS_ONE_FEB] && document->readout->rules != RULES_CBMRECO;
    if (read_table(document, top[key], top_keys[key], &document->five_febs, error) < 0)
        return -1;
    return read_table(document, top[ELINKS_ONE_FEB], top_keys[ELINKS_ONE_FEB], &document->one_feb,
                      error);
}

static const struct elink_table *choose_table(const struct document *document, uint32_t feb_count,
                                              unsigned line, struct error *error)
{
    const struct parameter_file *file = document->tree.file;
    bool is_first = document->takes_any_feb_count || feb_count == LINK_FEBS;
    const struct named_table *named = is_first ? &document->five_febs : &document->one_feb;
    if (!is_first && feb_count != 1)
        file_error(file, line, error, "a component has 5 FEBs or 1, not %u", feb_count);
    else if (named->table.count == 0)
        file_error(file, line, error,
                   "this component needs the table %s, which is missing or empty", named->name);
    else if (named->highest_feb >= (int32_t)feb_count)
        file_error(file, named->highest_feb_line, error,
                   "an e-link leads to FEB %d, but those of the component in line %u count from 0 "
                   "to %u",
                   named->highest_feb, line, feb_count - 1);
    else
        return &named->table;
    return NULL;
}

/* Replaces each [[...]] by its inner list. */
static int open_feb_lists(const struct tree *tree, const struct node **lists, struct error *error)
{
    for (int key = FEB_MODULES; key <= FEB_PULSERS; key++) {
        const char *name = component_keys[key];
        if (lists[key]->kind != NODE_LIST || lists[key]->count != 1)
            return file_error(tree->file, lists[key]->line, error,
                              "%s must be a list that holds one list: [[...]]", name);
        lists[key] = tree_first(tree, lists[key]);
        if (check_length(tree, lists[key], name, MAX_FEBS, error) < 0)
            return -1;
        if (lists[key]->count != lists[FEB_MODULES]->count)
            return file_error(tree->file, lists[key]->line, error,
                              "%s has %u entries, but feb2module has %u", name, lists[key]->count,
                              lists[FEB_MODULES]->count);
    }
    return 0;
}

static int read_febs(const struct document *document, const struct node *const *lists,
                     struct feb_wiring *febs, struct error *error)
{
    const struct tree *tree = &document->tree;
    const struct node *module = tree_first(tree, lists[FEB_MODULES]);
    const struct node *side = tree_first(tree, lists[FEB_SIDES]);
    const struct node *pulser = tree_first(tree, lists[FEB_PULSERS]);
    for (; module; module = tree_next(tree, module)) {
        struct feb_entry entry = {.module_line = module->line, .side_line = side->line};
        if (tree_integer(tree, module, any_integer, &entry.module, error) < 0 ||
            tree_integer(tree, side, any_integer, &entry.side, error) < 0 ||
            tree_boolean(tree, pulser, &entry.pulser, error) < 0 ||
            readout_wire_feb(document->readout, &entry, febs++, error) < 0)
            return -1;
        side = tree_next(tree, side);
        pulser = tree_next(tree, pulser);
    }
    return 0;
}

static int read_component(struct document *document, const struct node *component,
                          struct error *error)
{
    const struct tree *tree = &document->tree;
    const struct node *values[COMPONENT_KEYS];
    int64_t equipment;
    if (tree_fields(tree, component, "a component", component_keys, COMPONENT_KEYS, values, error) <
            0 ||
        tree_integer(tree, values[EQUIPMENT], readout_equipment, &equipment, error) < 0 ||
        open_feb_lists(tree, values, error) < 0)
        return -1;
    uint32_t feb_count = values[FEB_MODULES]->count;
    const struct elink_table *table = choose_table(document, feb_count, component->line, error);
    if (!table)
        return -1;
    struct feb_wiring *febs = calloc(feb_count, sizeof *febs);
    int status = febs ? read_febs(document, values, febs, error) : error_no_memory(error);
    if (status == 0)
        status = readout_add_link(document->readout, (uint16_t)equipment, component->line, table,
                                  febs, feb_count, error);
    free(febs);
    return status;
}

static int read_document(struct document *document, const struct node *const *top,
                         struct error *error)
{
    const struct tree *tree = &document->tree;
    int64_t asics;
    if (tree_integer(tree, top[ASICS_PER_FEB], any_integer, &asics, error) < 0)
        return -1;
    if (asics != FEB_ASICS)
        return file_error(tree->file, top[ASICS_PER_FEB]->line, error, "numAsicsPerFeb must be %d",
                          FEB_ASICS);
    if (check_length(tree, top[MODULES], "modules", MAX_MODULES, error) < 0 ||
        check_length(tree, top[COMPONENTS], "components", MAX_LINKS, error) < 0 ||
        readout_reserve(document->readout, top[MODULES]->count, top[COMPONENTS]->count, error) <
            0 ||
        read_tables(document, top, error) < 0)
        return -1;
    for (const struct node *item = tree_first(tree, top[MODULES]); item;
         item = tree_next(tree, item))
        if (read_module(document, item, error) < 0)
            return -1;
    for (const struct node *item = tree_first(tree, top[COMPONENTS]); item;
         item = tree_next(tree, item))
        if (read_component(document, item, error) < 0)
            return -1;
    return tree_check_end(tree, NULL, error);
}

int readout_parse_yaml(struct readout *readout, struct error *error)
{
    struct document document = {.readout = readout};
    struct tree *tree = &document.tree;
    const struct node *top[TOP_KEYS];
    int status = tree_parse(tree, readout->file, error);
    if (status == 0)
        status =
            tree_fields(tree, tree->nodes, "a readout file", top_keys, ELINKS_2023, top, error);
    if (status == 0)
        status = read_document(&document, top, error);
    else if (!*error->remedy)
        error_write_remedy(error, "--readout takes a whole StsReadout.yaml, or an mStsPar.par with "
                                  "the line [CbmMcbm2018StsPar]");
    tree_free(tree);
    return status;
}
