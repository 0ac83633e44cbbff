/* The readout in YAML. The layout of 2023 has one table of e-links for all links. That of 2025 has
 * one for links with five FEBs and one for links with a single FEB. */
#include "unpacker/detectors/sts/parameters/readout.h"

#include "unpacker/parameters/yaml_tree.h"

#include <stdlib.h>

struct top_level {
    struct node asics_per_feb, modules, components, elinks_2023, elinks_five_febs, elinks_one_feb;
};

struct module {
    uint32_t address;
    int64_t type;
};

struct elink {
    int32_t feb;
    struct node asics[2]; /* by the FEB's type */
};

struct component {
    uint16_t equipment;
    struct node modules, sides, pulsers; /* an item for each FEB */
};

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

static int read_module(struct readout *readout, struct node node, struct error *error)
{
    static const struct field fields[] = {
        FIELD(struct module, address, "address", .quantity = &readout_address),
        FIELD(struct module, type, "type"),
        {0},
    };
    struct module module;
    if (node_read_fields(node, "a module", fields, &module, error) < 0)
        return -1;
    readout_add_module(readout, module.address, module.type, node.line);
    return 0;
}

static int read_elink(struct node node, struct elink_target *target, struct error *error)
{
    static const struct quantity feb_number = {"a FEB", UNCONNECTED, MAX_FEBS - 1};
    static const struct quantity asic_number = {"an ASIC", 0, UINT32_MAX};
    static const struct field fields[] = {
        FIELD(struct elink, feb, "toFeb", .quantity = &feb_number),
        FIELD(struct elink, asics[0], "toAsicFebA"),
        FIELD(struct elink, asics[1], "toAsicFebB"),
        {0},
    };
    struct elink elink;
    if (node_read_fields(node, "an e-link", fields, &elink, error) < 0)
        return -1;
    target->feb = elink.feb;
    for (int type = 0; type < 2 && elink.feb != UNCONNECTED; type++) {
        int64_t asic;
        if (node_integer(elink.asics[type], asic_number, &asic, error) < 0)
            return -1;
        target->positions[type] = (uint8_t)(asic % FEB_ASICS);
    }
    return 0;
}

static int read_table(const struct document *document, struct node list, const char *name,
                      struct named_table *named, struct error *error)
{
    const struct tree *tree = &document->tree;
    bool is_cbmreco = document->readout->rules == RULES_CBMRECO;
    uint32_t reachable = is_cbmreco ? LINK_ELINKS : ELINK_VALUES;
    struct elink_table *table = &named->table;
    named->name = name;
    if (node_expect_list(list, name, error) < 0)
        return -1;
    while (table->count < list.count && table->count < reachable) {
        struct node elink = node_item(list, table->count);
        struct elink_target *target = &table->targets[table->count++];
        if (read_elink(elink, target, error) < 0)
            return -1;
        if (target->feb > named->highest_feb) {
            named->highest_feb = target->feb;
            named->highest_feb_line = elink.line;
        }
    }
    if (list.count > reachable)
        node_warn(node_item(list, reachable),
                  "e-links from %u up are out of range, and are ignored", reachable);
    if (table->count == 0 || table->count >= LINK_ELINKS)
        return 0;
    if (tree->lacks_end_mark)
        return tree_check_end(tree, "the table of e-links is short", error);
    if (is_cbmreco)
        node_warn(list, "%s has %u of %d e-links; the others are unconnected", name, table->count,
                  LINK_ELINKS);
    return 0;
}

static int read_tables(struct document *document, const struct top_level *top, struct error *error)
{
    bool has_2023 = top->elinks_2023.kind != NODE_ABSENT;
    bool has_one_feb = top->elinks_one_feb.kind != NODE_ABSENT;
    bool uses_2023 = top->elinks_five_febs.kind == NODE_ABSENT && (has_2023 || !has_one_feb);
    if (has_2023 && !uses_2023)
        node_warn(top->elinks_2023, "elinks is ignored beside elinksFeb8_1");
    document->takes_any_feb_count =
        uses_2023 && !has_one_feb && document->readout->rules != RULES_CBMRECO;
    if (read_table(document, uses_2023 ? top->elinks_2023 : top->elinks_five_febs,
                   uses_2023 ? "elinks" : "elinksFeb8_1", &document->five_febs, error) < 0)
        return -1;
    return read_table(document, top->elinks_one_feb, "elinksFeb8_5", &document->one_feb, error);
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

/* Replaces [[...]] by its inner list, which is as long as that of feb2module. */
static int open_feb_list(struct node *list, const char *name, const struct component *component,
                         struct error *error)
{
    if (list->kind != NODE_LIST || list->count != 1)
        return node_error(*list, error, "%s must be a list that holds one list: [[...]]", name);
    *list = node_item(*list, 0);
    if (node_expect_items(*list, name, 1, MAX_FEBS, error) < 0)
        return -1;
    if (list->count != component->modules.count)
        return node_error(*list, error, "%s has %zu entries, but feb2module has %zu", name,
                          list->count, component->modules.count);
    return 0;
}

static int read_febs(const struct readout *readout, const struct component *component,
                     struct feb_wiring *febs, struct error *error)
{
    for (size_t i = 0; i < component->modules.count; i++) {
        struct node module = node_item(component->modules, i),
                    side = node_item(component->sides, i);
        struct feb_entry entry = {.module_line = module.line, .side_line = side.line};
        if (node_integer(module, any_integer, &entry.module, error) < 0 ||
            node_integer(side, any_integer, &entry.side, error) < 0 ||
            node_boolean(node_item(component->pulsers, i), &entry.pulser, error) < 0 ||
            readout_wire_feb(readout, &entry, &febs[i], error) < 0)
            return -1;
    }
    return 0;
}

static int read_component(struct document *document, struct node node, struct error *error)
{
    static const struct field fields[] = {
        FIELD(struct component, modules, "feb2module"),
        FIELD(struct component, sides, "feb2moduleSide"),
        FIELD(struct component, pulsers, "febIsPulser"),
        FIELD(struct component, equipment, "equipmentId", .quantity = &readout_equipment),
        {0},
    };
    struct component component;
    if (node_read_fields(node, "a component", fields, &component, error) < 0 ||
        open_feb_list(&component.modules, "feb2module", &component, error) < 0 ||
        open_feb_list(&component.sides, "feb2moduleSide", &component, error) < 0 ||
        open_feb_list(&component.pulsers, "febIsPulser", &component, error) < 0)
        return -1;
    uint32_t feb_count = (uint32_t)component.modules.count;
    const struct elink_table *table = choose_table(document, feb_count, node.line, error);
    if (!table)
        return -1;
    struct feb_wiring *febs = calloc(feb_count, sizeof *febs);
    int status =
        febs ? read_febs(document->readout, &component, febs, error) : error_no_memory(error);
    if (status == 0)
        status = readout_add_link(document->readout, component.equipment, node.line, table, febs,
                                  feb_count, error);
    free(febs);
    return status;
}

static int read_document(struct document *document, const struct top_level *top,
                         struct error *error)
{
    int64_t asics;
    if (node_integer(top->asics_per_feb, any_integer, &asics, error) < 0)
        return -1;
    if (asics != FEB_ASICS)
        return node_error(top->asics_per_feb, error, "numAsicsPerFeb must be %d", FEB_ASICS);
    if (node_expect_items(top->modules, "modules", 1, MAX_MODULES, error) < 0 ||
        node_expect_items(top->components, "components", 1, MAX_LINKS, error) < 0 ||
        readout_reserve(document->readout, top->modules.count, top->components.count, error) < 0 ||
        read_tables(document, top, error) < 0)
        return -1;
    for (size_t i = 0; i < top->modules.count; i++)
        if (read_module(document->readout, node_item(top->modules, i), error) < 0)
            return -1;
    for (size_t i = 0; i < top->components.count; i++)
        if (read_component(document, node_item(top->components, i), error) < 0)
            return -1;
    return tree_check_end(&document->tree, NULL, error);
}

int readout_parse_yaml(struct readout *readout, struct error *error)
{
    static const struct field fields[] = {
        FIELD(struct top_level, asics_per_feb, "numAsicsPerFeb"),
        FIELD(struct top_level, modules, "modules"),
        FIELD(struct top_level, components, "components"),
        FIELD(struct top_level, elinks_2023, "elinks", .is_optional = true),
        FIELD(struct top_level, elinks_five_febs, "elinksFeb8_1", .is_optional = true),
        FIELD(struct top_level, elinks_one_feb, "elinksFeb8_5", .is_optional = true),
        {0},
    };
    struct document document = {.readout = readout};
    struct tree *tree = &document.tree;
    struct top_level top;
    int status = tree_load(tree, readout->file, error);
    if (status == 0)
        status = node_read_fields(tree->root, "a readout file", fields, &top, error);
    if (status == 0)
        status = read_document(&document, &top, error);
    else if (!*error->remedy)
        error_write_remedy(error, "--readout takes a whole StsReadout.yaml, or an mStsPar.par with "
                                  "the line [CbmMcbm2018StsPar]");
    tree_free(tree);
    return status;
}
