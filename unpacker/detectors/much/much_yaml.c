/* MuchReadout.yaml, a layout of ours for the cabling that CbmRoot has built in. */
#include "unpacker/detectors/much/much.h"

#include "unpacker/parameters/yaml_tree.h"

struct top_level {
    int32_t time_offset;
    struct node feb_of_elink, links, masked;
};

struct link {
    uint16_t equipment;
    struct node febs;
};

static int read_link(struct much *much, struct node node, size_t fewest_febs, struct error *error)
{
    static const struct field fields[] = {
        FIELD(struct link, equipment, "equipmentId", .quantity = &equipment_id),
        FIELD(struct link, febs, "febs"),
        {0},
    };
    uint32_t *addresses = much->map.cabled + much->map.link_count * MUCH_LINK_CHANNELS;
    struct link link;
    if (node_read_fields(node, "a link", fields, &link, error) < 0 ||
        channel_map_add_link(&much->map, link.equipment, node.tree->file, node.line, error) < 0 ||
        node_expect_items(link.febs, "febs", fewest_febs, MUCH_FEBS, error) < 0)
        return -1;
    for (size_t i = 0; i < link.febs.count; i++, addresses += ASIC_CHANNELS) {
        struct node feb = node_item(link.febs, i);
        if (node_expect_list(feb, "a FEB", error) < 0 ||
            (feb.count > 0 &&
             node_read_array(feb, "a FEB", &any_address, addresses, ASIC_CHANNELS, error) < 0))
            return -1;
    }
    return 0;
}

static int read_links(struct much *much, const struct top_level *top, struct error *error)
{
    static const struct quantity feb_number = {"a FEB", 0, MUCH_FEBS - 1};
    if (node_read_array(top->feb_of_elink, "elink2Feb", &feb_number, much->feb_of_elink,
                        MUCH_ELINKS, error) < 0 ||
        node_expect_items(top->links, "links", 1, MAX_MAPPED_LINKS, error) < 0 ||
        channel_map_reserve(&much->map, top->links.count, MUCH_LINK_CHANNELS, error) < 0)
        return -1;
    size_t highest_feb = 0;
    for (size_t i = 0; i < MUCH_ELINKS; i++)
        if (much->feb_of_elink[i] > highest_feb)
            highest_feb = much->feb_of_elink[i];
    for (size_t i = 0; i < top->links.count; i++)
        if (read_link(much, node_item(top->links, i), highest_feb + 1, error) < 0)
            return -1;
    return channel_map_finish(&much->map, top->links.tree->file, error);
}

static int read_masked(struct much *much, struct node list, struct error *error)
{
    if (node_expect_list(list, "masked", error) < 0)
        return -1;
    for (size_t i = 0; i < list.count; i++) {
        int64_t address;
        if (node_integer(node_item(list, i), any_address, &address, error) < 0)
            return -1;
        much_mask(much, (uint32_t)address);
    }
    return 0;
}

static int read_document(struct much *much, const struct tree *tree, struct error *error)
{
    static const struct quantity time_offset = {"a time offset", INT32_MIN, 0};
    static const struct field fields[] = {
        FIELD(struct top_level, feb_of_elink, "elink2Feb"),
        FIELD(struct top_level, links, "links"),
        FIELD(struct top_level, masked, "masked"),
        FIELD(struct top_level, time_offset, "timeOffset", .quantity = &time_offset),
        {0},
    };
    struct top_level top;
    if (node_read_fields(tree->root, "a MUCH readout", fields, &top, error) < 0)
        return error_remedy(error, "--much-readout takes a whole MuchReadout.yaml, or a .par file "
                                   "with the line [CbmMuchUnpackPar]");
    much->time_offset = top.time_offset;
    if (read_links(much, &top, error) < 0 || read_masked(much, top.masked, error) < 0)
        return -1;
    return tree_check_end(tree, NULL, error);
}

int much_read_yaml(struct much *much, struct parameter_file *file, struct error *error)
{
    struct tree tree;
    int status = tree_load(&tree, file, error) < 0 ? -1 : read_document(much, &tree, error);
    tree_free(&tree);
    return status;
}
