/* CbmRoot's readout file of TRD2D. readoutMap gives each link its module and its fibre there, and
 * channelMap each channel of the module's FASPs a pad and a side. */
#include "unpacker/detectors/trd2d/trd2d.h"

#include "unpacker/detectors/words/channel_map.h"
#include "unpacker/detectors/words/numbered_map.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    MODULE_FASPS = 256,
    FIBER_FASPS = 36,
};

struct place {
    uint16_t module_id;
    uint8_t fiber;
};

struct channel {
    int16_t address; /* negative or 0 for a tilted side */
    int8_t time_offset;
    bool is_masked;
    uint16_t threshold;
};

/* A link's entry in channelMap. */
struct fasps {
    bool is_given[MODULE_FASPS];
    struct channel channels[MODULE_FASPS][TRD2D_CHANNELS];
};

static int read_link(void *context, uint16_t equipment, struct node node, struct error *error)
{
    static const struct field fields[] = {
        FIELD(struct place, module_id, "moduleId"),
        FIELD(struct place, fiber, "fiberId"),
        {0},
    };
    struct trd2d *trd2d = context;
    struct place place;
    if (node_read_fields(node, "a link of a TRD2D's readoutMap", fields, &place, error) < 0)
        return -1;
    size_t module = place_of_key(trd2d->module_ids, trd2d->module_count, place.module_id);
    if (module == TRD2D_MOST_MODULES)
        return node_error(node, error, "readoutMap has more than %d modules", TRD2D_MOST_MODULES);
    trd2d->module_ids[module] = place.module_id;
    trd2d->module_count = MAX(trd2d->module_count, module + 1);
    trd2d->equipment[trd2d->link_count] = equipment;
    struct trd2d_link *link = &trd2d->links[trd2d->link_count++];
    link->module = (uint8_t)module;
    link->fiber = place.fiber;
    for (size_t i = 0; i < TRD2D_LINK_CHANNELS; i++)
        link->routes[0][i].signal = link->routes[1][i].signal = NO_SIGNAL;
    return 0;
}

static int read_fasp(void *context, uint16_t number, struct node list, struct error *error)
{
    static const struct quantity address = {"a channel's address", 1 - TRD2D_MODULE_CHANNELS,
                                            TRD2D_MODULE_CHANNELS - 1};
    /* CbmRoot reads the last two, and does not use them. */
    static const struct field fields[] = {
        FIELD(struct channel, address, "address", .quantity = &address),
        FIELD(struct channel, time_offset, "toff"),
        FIELD(struct channel, is_masked, "mask"),
        FIELD(struct channel, threshold, "thres"),
        {0},
    };
    struct fasps *fasps = context;
    if (node_expect_items(list, "a FASP", TRD2D_CHANNELS, TRD2D_CHANNELS, error) < 0)
        return -1;
    for (size_t i = 0; i < TRD2D_CHANNELS; i++)
        if (node_read_fields(node_item(list, i), "a channel", fields, &fasps->channels[number][i],
                             error) < 0)
            return -1;
    fasps->is_given[number] = true;
    return 0;
}

static void connect_channel(struct trd2d_link *link, size_t fasp, size_t number,
                            struct channel channel)
{
    uint16_t signal = (uint16_t)(abs(channel.address) << SIGNAL_NUMBER_SHIFT) |
                      (channel.address > 0 ? SIGNAL_IS_RECT : 0);
    link->pad_offsets[signal >> SIGNAL_PAD_SHIFT] = channel.time_offset;
    for (size_t is_2024 = 0; is_2024 < 2; is_2024++) {
        /* Since 2024 two fibres share their FASPs. Before, CbmRoot takes the offset as unsigned. */
        size_t on_link = (fasp - FIBER_FASPS * ((size_t)link->fiber >> is_2024)) % MODULE_FASPS;
        if (on_link < TRD2D_LINK_FASPS)
            link->routes[is_2024][on_link * TRD2D_CHANNELS + number] =
                (struct trd2d_route){is_2024 ? 0 : (uint8_t)channel.time_offset, signal};
    }
}

static int read_channels(void *context, uint16_t equipment, struct node map, struct error *error)
{
    static const struct quantity number = {"the number of a FASP", 0, MODULE_FASPS - 1};
    struct trd2d *trd2d = context;
    struct fasps fasps = {0};
    if (read_numbered_map(map, "a link of a TRD2D's channelMap", number, read_fasp, &fasps, error) <
        0)
        return -1;
    /* By rising FASP, since the last channel of a pad gives it its offset. */
    size_t link = place_of_key(trd2d->equipment, trd2d->link_count, equipment);
    for (size_t fasp = 0; link < trd2d->link_count && fasp < MODULE_FASPS; fasp++)
        for (size_t i = 0; fasps.is_given[fasp] && i < TRD2D_CHANNELS; i++)
            connect_channel(&trd2d->links[link], fasp, i, fasps.channels[fasp][i]);
    return 0;
}

static int read_document(struct trd2d *trd2d, const struct tree *tree, struct error *error)
{
    struct trd_top_level top;
    if (trd_read_top_level(tree, "a TRD2D readout", &top, error) < 0)
        return -1;
    trd2d->time_offset = top.time_offset;
    if (!(trd2d->links = calloc(MAX(top.links.count, 1), sizeof *trd2d->links)))
        return error_no_memory(error);
    if (read_numbered_map(top.links, "readoutMap", equipment_id, read_link, trd2d, error) < 0 ||
        read_numbered_map(top.channels, "channelMap", equipment_id, read_channels, trd2d, error) <
            0)
        return -1;
    return trd_check_end(tree, &top, error);
}

int trd2d_read_readout(struct trd2d *trd2d, struct parameter_file *file, struct error *error)
{
    struct tree tree;
    int status = tree_load(&tree, file, error) < 0 ? -1 : read_document(trd2d, &tree, error);
    tree_free(&tree);
    return status;
}
