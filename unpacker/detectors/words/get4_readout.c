#include "unpacker/detectors/words/get4_readout.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct quantity not_negative = {"a whole number", 0, INT32_MAX};

int get4_check_length(const struct get4_readout *readout, const struct get4_board *board,
                      int64_t length, struct error *error)
{
    if (length == (int64_t)readout->board_slots)
        return 0;
    return node_error(board->node, error,
                      "this board of rpcType %d has %" PRId64 " channels, but with "
                      "nFebsPerComponent %u each board needs %zu",
                      board->type, length, readout->link_febs, readout->board_slots);
}

uint32_t *get4_board_slots(struct get4_readout *readout, const struct get4_board *board,
                           size_t count, struct error *error)
{
    if (board->first_slot + count <= readout->slot_count)
        return readout->slots + board->first_slot;
    node_error(board->node, error, "the channels of this board reach past the %zu links of eqIds",
               readout->links.count);
    return NULL;
}

static int expect_value(struct node root, const char *key, uint32_t value, uint32_t needed,
                        struct error *error)
{
    if (value == needed)
        return 0;
    return node_error(node_find(root, key), error, "%s must be %u", key, needed);
}

/* Also entries that no channel uses must be numbers. */
static int check_list(struct node list, const char *name, struct error *error)
{
    if (node_expect_list(list, name, error) < 0)
        return -1;
    for (size_t i = 0; i < list.count; i++) {
        int64_t entry;
        if (node_integer(node_item(list, i), not_negative, &entry, error) < 0)
            return -1;
    }
    return 0;
}

static int read_top_level(struct get4_readout *readout, struct node root,
                          const struct get4_wiring *wiring, struct error *error)
{
    /* The last chip number stands for all chips. */
    static const struct quantity febs = {"a number of FEBs", 1, GET4_ALL_CHIPS / GET4_FEB_CHIPS};
    static const struct quantity boards = {"a number of boards", 1, INT32_MAX};
    enum {
        LIST_FIELDS = 3
    };
    static const struct field fields[] = {
        FIELD(struct get4_readout, chip_of_elink, "elink2Asic", .is_optional = true),
        FIELD(struct get4_readout, inner_chip_of_elink, "elink2AsicInner", .is_optional = true),
        FIELD(struct get4_readout, pad_of_channel, "asic2PadI", .is_optional = true),
        FIELD(struct get4_readout, boards, "crobs"),
        FIELD(struct get4_readout, links, "eqIds"),
        FIELD(struct get4_readout, time_offset, "timeOffset"),
        FIELD(struct get4_readout, link_febs, "nFebsPerComponent", .quantity = &febs),
        FIELD(struct get4_readout, link_boards, "nCrobPerComponent", .quantity = &boards),
        FIELD(struct get4_readout, feb_chips, "nAsicsPerFeb"),
        FIELD(struct get4_readout, chip_channels, "nChannelsPerAsic"),
        {0},
    };
    if (node_read_fields(root, "a readout file", fields + (wiring->has_lists ? 0 : LIST_FIELDS),
                         readout, error) < 0)
        return error_remedy(error, "--%s takes a whole file such as CbmRoot's %s",
                            wiring->file->option, wiring->file->in_folder[0].name);
    if (expect_value(root, "nAsicsPerFeb", readout->feb_chips, GET4_FEB_CHIPS, error) < 0 ||
        expect_value(root, "nChannelsPerAsic", readout->chip_channels, GET4_CHANNELS, error) < 0 ||
        check_list(readout->chip_of_elink, "elink2Asic", error) < 0 ||
        check_list(readout->inner_chip_of_elink, "elink2AsicInner", error) < 0 ||
        check_list(readout->pad_of_channel, "asic2PadI", error) < 0)
        return -1;
    if (readout->link_febs % readout->link_boards != 0)
        return node_error(node_find(root, "nCrobPerComponent"), error,
                          "nCrobPerComponent must divide nFebsPerComponent, which is %u",
                          readout->link_febs);
    readout->link_slots = (size_t)readout->link_febs * GET4_FEB_CHANNELS;
    readout->board_slots = readout->link_slots / (readout->inner_chip_of_elink.count > 0 ? 1 : 2);
    readout->board_elinks = readout->link_slots / GET4_CHANNELS / readout->link_boards;
    return 0;
}

static int read_links(struct get4 *get4, struct get4_readout *readout, struct error *error)
{
    if (node_expect_items(readout->links, "eqIds", 1, MAX_MAPPED_LINKS, error) < 0 ||
        channel_map_reserve(&get4->map, readout->links.count, readout->link_slots, error) < 0)
        return -1;
    for (size_t i = 0; i < readout->links.count; i++) {
        struct node link = node_item(readout->links, i);
        int64_t id;
        if (node_integer(link, equipment_id, &id, error) < 0 ||
            channel_map_add_link(&get4->map, (uint16_t)id, link.tree->file, link.line, error) < 0)
            return -1;
    }
    size_t links = get4->map.link_count;
    readout->equipment = get4->map.equipment;
    readout->slot_count = links * readout->link_slots;
    readout->slots = calloc(readout->slot_count, sizeof *readout->slots);
    get4->elink_count = readout->link_febs * GET4_FEB_CHIPS;
    get4->time_offsets = calloc(links * get4->elink_count, sizeof *get4->time_offsets);
    get4->routes = calloc(links * GET4_LINK_CHANNELS, sizeof *get4->routes);
    return readout->slots && get4->time_offsets && get4->routes ? 0 : error_no_memory(error);
}

static int read_boards(struct get4 *get4, struct get4_readout *readout,
                       const struct get4_wiring *wiring, struct error *error)
{
    static const struct field fields[] = {
        FIELD(struct get4_board, module, "moduleId"),
        FIELD(struct get4_board, type, "rpcType"),
        FIELD(struct get4_board, side, "rpcSide", .quantity = &not_negative),
        FIELD(struct get4_board, counters, "nRPC", .quantity = &not_negative),
        FIELD(struct get4_board, time_offset, "timeOffset"),
        {0},
    };
    size_t needed = readout->links.count * readout->link_boards;
    if (node_expect_items(readout->boards, "crobs", needed, SIZE_MAX, error) < 0)
        return -1;
    for (size_t i = 0; i < readout->boards.count; i++) {
        struct get4_board board = {.number = i,
                                   .first_slot = i * readout->board_slots,
                                   .node = node_item(readout->boards, i)};
        if (node_read_fields(board.node, "a board", fields, &board, error) < 0 ||
            wiring->write_board(readout, &board, error) < 0)
            return -1;
        for (size_t elink = 0; i < needed && elink < readout->board_elinks; elink++)
            get4->time_offsets[i * readout->board_elinks + elink] =
                (double)readout->time_offset + board.time_offset;
    }
    return 0;
}

static int wire_channels(struct channel_map *map, const struct get4_readout *readout,
                         const struct get4_wiring *wiring, struct error *error)
{
    for (size_t link = 0; link < map->link_count; link++)
        for (size_t channel = 0; channel < map->link_channels; channel++) {
            size_t slot;
            if (wiring->find_slot(readout, link, channel, &slot, error) < 0)
                return -1;
            map->cabled[link * map->link_channels + channel] = readout->slots[slot];
        }
    return channel_map_finish(map, readout->links.tree->file, error);
}

static uint64_t route_of(const struct get4 *get4, size_t link, size_t channel)
{
    if (channel >= get4->map.link_channels)
        return GET4_ROUTE_NO_ELINK;
    size_t index = link * get4->map.link_channels + channel;
    uint16_t row = get4->map.rows[index];
    uint64_t offset_bits;
    memcpy(&offset_bits, &get4->time_offsets[index / GET4_CHANNELS], sizeof offset_bits);
    return offset_bits | (row == ROW_OF_NO_ADDRESS ? GET4_ROUTE_NO_ADDRESS : row);
}

static int read_file(struct get4 *get4, struct parameter_file *file,
                     const struct get4_wiring *wiring, struct error *error)
{
    struct tree tree;
    struct get4_readout readout = {0};
    bool has_failed = tree_load(&tree, file, error) < 0 ||
                      read_top_level(&readout, tree.root, wiring, error) < 0 ||
                      read_links(get4, &readout, error) < 0 ||
                      read_boards(get4, &readout, wiring, error) < 0 ||
                      wire_channels(&get4->map, &readout, wiring, error) < 0 ||
                      tree_check_end(&tree, NULL, error) < 0;
    free(readout.slots);
    tree_free(&tree);
    return has_failed ? -1 : 0;
}

int get4_open(struct instance *instance, struct loader *loader, const struct get4_wiring *wiring,
              struct error *error)
{
    struct get4 *get4 = instance->state;
    struct parameter_file *file;
    get4->verbatim = loader->verbatim;
    if (loader_file(loader, wiring->file, &file, error) < 0 ||
        read_file(get4, file, wiring, error) < 0)
        return -1;
    for (size_t link = 0; link < get4->map.link_count; link++)
        for (size_t channel = 0; channel < GET4_LINK_CHANNELS; channel++)
            get4->routes[link * GET4_LINK_CHANNELS + channel] = route_of(get4, link, channel);
    return channel_map_publish(&get4->map, instance, loader->content, error);
}

void get4_close(void *state)
{
    struct get4 *get4 = state;
    channel_map_free(&get4->map);
    free(get4->time_offsets);
    free(get4->routes);
}
