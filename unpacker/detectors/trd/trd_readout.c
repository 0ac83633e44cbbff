/* CbmRoot's TrdReadoutSetup.yaml. Each link has a list of boards in two maps: readoutMap gives
 * each e-link its ASIC, and channelMap each of its channels a pad. Only the first board is used. */
#include "unpacker/detectors/trd/trd.h"

#include "unpacker/detectors/words/channel_map.h"
#include "unpacker/detectors/words/numbered_map.h"

#include <stdlib.h>
#include <sys/param.h>

struct reading {
    struct trd *trd;
    struct node offset_list; /* NODE_ABSENT if there is none */
    int32_t offsets[TRD_ELINKS];
    size_t elink_counts[TRD_MOST_LINKS];
};

/* Checks every item of a list of numbers, and keeps the first `room`. */
static int read_numbers(struct node list, const char *what, struct quantity quantity,
                        int64_t *numbers, size_t room, struct error *error)
{
    if (node_expect_list(list, what, error) < 0)
        return -1;
    for (size_t i = 0; i < list.count; i++) {
        int64_t unused;
        if (node_integer(node_item(list, i), quantity, i < room ? &numbers[i] : &unused, error) < 0)
            return -1;
    }
    return 0;
}

/* The keys are meant as equipment ids, but CbmRoot takes the list under 0 for all links. */
static int read_offsets(struct reading *reading, struct node map, struct error *error)
{
    static const struct quantity any_key = {"an equipment ID", 0, UINT32_MAX};
    static const struct quantity offset = {"a time offset", INT32_MIN, INT32_MAX};
    struct trd *trd = reading->trd;
    trd->largest_offset = llabs(trd->time_offset);
    if (node_expect_map(map, "elinkTimeOffset", error) < 0)
        return -1;
    for (size_t i = 0; i < map.count; i++) {
        int64_t key, offsets[TRD_ELINKS] = {0};
        if (node_integer(node_key(map, i), any_key, &key, error) < 0 ||
            read_numbers(node_value(map, i), "an entry of elinkTimeOffset", offset, offsets,
                         TRD_ELINKS, error) < 0)
            return -1;
        if (key != 0)
            continue;
        if (reading->offset_list.kind != NODE_ABSENT)
            return node_error(node_key(map, i), error, "elinkTimeOffset has the key 0 twice");
        reading->offset_list = node_value(map, i);
        for (size_t elink = 0; elink < TRD_ELINKS; elink++) {
            reading->offsets[elink] = (int32_t)offsets[elink];
            trd->largest_offset =
                MAX(trd->largest_offset, llabs(trd->time_offset + offsets[elink]));
        }
    }
    return 0;
}

static int read_asics(void *context, uint16_t equipment, struct node boards, struct error *error)
{
    static const struct quantity asic_address = {"an ASIC address", 0, UINT16_MAX};
    struct reading *reading = context;
    struct trd *trd = reading->trd;
    size_t link = trd->link_count++;
    trd->equipment[link] = equipment;
    if (node_expect_list(boards, "a link of a TRD's readoutMap", error) < 0)
        return -1;
    int64_t asics[TRD_ELINKS] = {0};
    for (size_t i = 0; i < boards.count; i++)
        if (read_numbers(node_item(boards, i), "a board of readoutMap", asic_address, asics,
                         i == 0 ? TRD_ELINKS : 0, error) < 0)
            return -1;
    size_t elinks = boards.count > 0 ? node_item(boards, 0).count : 0;
    if (reading->offset_list.kind != NODE_ABSENT && reading->offset_list.count < elinks)
        return node_error(reading->offset_list, error,
                          "elinkTimeOffset has %zu offsets under the key 0, but link 0x%04x has "
                          "%zu e-links",
                          reading->offset_list.count, equipment, elinks);
    reading->elink_counts[link] = MIN(elinks, TRD_ELINKS);
    for (size_t elink = 0; elink < reading->elink_counts[link]; elink++)
        for (size_t channel = 0; channel < TRD_CHANNELS; channel++)
            trd->links[link].routes[elink][channel] = (struct trd_route){
                .time_offset = reading->offsets[elink],
                .module = (uint8_t)(asics[elink] / TRD_ASIC_ADDRESSES_PER_MODULE),
            };
    return 0;
}

/* Connects the first `elinks` e-links, and only checks the others. */
static int read_board(struct node board, struct trd_link *link, size_t elinks, struct error *error)
{
    static const struct quantity pad = {"a pad", 0, UINT32_MAX};
    if (node_expect_list(board, "a board of channelMap", error) < 0)
        return -1;
    for (size_t elink = 0; elink < board.count; elink++) {
        struct node list = node_item(board, elink);
        int64_t pads[TRD_CHANNELS] = {0};
        if (read_numbers(list, "an e-link of channelMap", pad, pads, TRD_CHANNELS, error) < 0)
            return -1;
        for (size_t i = 0; elink < elinks && i < MIN(list.count, TRD_CHANNELS); i++) {
            link->routes[elink][i].pad = (uint16_t)(pads[i] % TRD_PADS);
            link->routes[elink][i].is_connected = true;
        }
    }
    return 0;
}

static int read_pads(void *context, uint16_t equipment, struct node boards, struct error *error)
{
    struct reading *reading = context;
    struct trd *trd = reading->trd;
    size_t link = place_of_key(trd->equipment, trd->link_count, equipment);
    if (node_expect_list(boards, "a link of a TRD's channelMap", error) < 0)
        return -1;
    for (size_t i = 0; i < boards.count; i++) {
        size_t elinks = i == 0 && link < trd->link_count ? reading->elink_counts[link] : 0;
        if (read_board(node_item(boards, i), trd->links + link, elinks, error) < 0)
            return -1;
    }
    return 0;
}

static int read_document(struct trd *trd, const struct tree *tree, struct error *error)
{
    struct trd_top_level top;
    if (trd_read_top_level(tree, "a TRD readout", &top, error) < 0)
        return -1;
    trd->time_offset = top.time_offset;
    if (!(trd->links = calloc(MAX(top.links.count, 1), sizeof *trd->links)))
        return error_no_memory(error);
    struct reading reading = {.trd = trd};
    if (read_offsets(&reading, top.elink_offsets, error) < 0 ||
        read_numbered_map(top.links, "readoutMap", equipment_id, read_asics, &reading, error) < 0 ||
        read_numbered_map(top.channels, "channelMap", equipment_id, read_pads, &reading, error) < 0)
        return -1;
    return trd_check_end(tree, &top, error);
}

int trd_read_readout(struct trd *trd, struct parameter_file *file, struct error *error)
{
    struct tree tree;
    int status = tree_load(&tree, file, error) < 0 ? -1 : read_document(trd, &tree, error);
    tree_free(&tree);
    return status;
}
