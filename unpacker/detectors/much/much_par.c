/* CbmRoot's own files for MUCH: the cabling in mMuchPar*.par, and the list of noisy channels.
 *
 * The cabling gives each FEB a place on its chamber, and each channel of a place a pad. Which
 * chamber a link reads, and which e-links a FEB has, is not in the file. */
#include "unpacker/detectors/much/much.h"

#include "unpacker/parameters/par_file.h"

/* In the order in which their lists of places are joined. */
enum chamber {
    GEM_A,
    RPC,
    GEM_B,
    CHAMBERS
};

/* From FEB_COUNTS on, each stands for one entry per chamber. */
enum {
    LINK_COUNT,
    EQUIPMENT_IDS,
    FEB_COUNTS,
    PLACES = FEB_COUNTS + CHAMBERS,
    PADS_X = PLACES + CHAMBERS,
    PADS_Y = PADS_X + CHAMBERS,
};

enum {
    MOST_LINKS = 7,
    NO_PAD = -2,
};

static const enum chamber chamber_of_link[MOST_LINKS] = {GEM_A, GEM_A, GEM_A, RPC,
                                                         GEM_B, GEM_B, GEM_B};
static const uint32_t stations[CHAMBERS] = {[GEM_A] = 0, [GEM_B] = 1, [RPC] = 2};
static const uint8_t elinks_of_feb[MUCH_FEBS] = {5, 5, 4, 5, 5, 4, 5, 5, 4};

static const struct quantity link_count = {"a number of links", 1, MOST_LINKS};
static const struct quantity feb_count = {"a number of FEBs", 0, (int64_t)MOST_LINKS *MUCH_FEBS};
static const struct quantity feb_place = {"the place of a FEB", INT8_MIN, INT8_MAX};
static const struct quantity pad_number = {"a pad", INT8_MIN, INT8_MAX};

static const struct par_spec specs[] = {
    [LINK_COUNT] = {"NrOfDpbs", PAR_INT, &link_count},
    [EQUIPMENT_IDS] = {"DbpIdArray", PAR_INT, &equipment_id},
    [FEB_COUNTS + GEM_A] = {"NrOfFebsInGemA", PAR_INT, &feb_count},
    [FEB_COUNTS + RPC] = {"NrOfFebsInRpc", PAR_INT, &feb_count},
    [FEB_COUNTS + GEM_B] = {"NrOfFebsInGemB", PAR_INT, &feb_count},
    [PLACES + GEM_A] = {"nFebsIdsArrayA", PAR_INT, &feb_place},
    [PLACES + RPC] = {"nFebsIdsArrayRpc", PAR_INT, &feb_place},
    [PLACES + GEM_B] = {"nFebsIdsArrayB", PAR_INT, &feb_place},
    [PADS_X + GEM_A] = {"ChannelsToPadXA", PAR_INT, &pad_number},
    [PADS_X + RPC] = {"ChannelsToPadXRpc", PAR_INT, &pad_number},
    [PADS_X + GEM_B] = {"ChannelsToPadXB", PAR_INT, &pad_number},
    [PADS_Y + GEM_A] = {"ChannelsToPadYA", PAR_INT, &pad_number},
    [PADS_Y + RPC] = {"ChannelsToPadYRpc", PAR_INT, &pad_number},
    [PADS_Y + GEM_B] = {"ChannelsToPadYB", PAR_INT, &pad_number},
    {"CrobActiveFlag", PAR_IGNORED, NULL},
    {"RealX", PAR_IGNORED, NULL},
    {"PadSize", PAR_IGNORED, NULL},
    {0},
};

static int value_at(const struct par_container *par, size_t entry, size_t index)
{
    return (int)par->entries[entry].values[index].number;
}

/* `source` is the entry that gives the length of `entry`. */
static int check_length(const struct par_container *par, size_t entry, size_t source,
                        struct error *error)
{
    if (par_expect_count(par, source, 1, NULL, error) < 0)
        return -1;
    return par_expect_count(par, entry, (size_t)value_at(par, source, 0), specs[source].name,
                            error);
}

static int check_lengths(const struct par_container *par, struct error *error)
{
    if (check_length(par, EQUIPMENT_IDS, LINK_COUNT, error) < 0)
        return -1;
    size_t links = par->entries[EQUIPMENT_IDS].count, febs = 0;
    for (size_t chamber = 0; chamber < CHAMBERS; chamber++) {
        if (check_length(par, PLACES + chamber, FEB_COUNTS + chamber, error) < 0)
            return -1;
        febs += par->entries[PLACES + chamber].count;
    }
    if (febs != links * MUCH_FEBS)
        return file_error(par->file, par->entries[LINK_COUNT].line, error,
                          "NrOfDpbs is %zu, which needs %zu FEBs, but the three nFebsIdsArray "
                          "lists have %zu",
                          links, links * MUCH_FEBS, febs);
    return 0;
}

static int pad_at(const struct par_container *par, size_t entry, size_t index)
{
    return index < par->entries[entry].count ? value_at(par, entry, index) : NO_PAD;
}

/* These FEBs of the GEMs count their channels from the other end. */
static bool is_flipped(enum chamber chamber, int place)
{
    return chamber != RPC && (place <= 4 || (place >= 8 && place <= 11) || place == 17);
}

static void wire_feb(const struct par_container *par, enum chamber chamber, int place,
                     uint32_t *addresses)
{
    for (size_t channel = 0; channel < ASIC_CHANNELS; channel++) {
        size_t pin = is_flipped(chamber, place) ? ASIC_CHANNELS - 1 - (channel ^ 1) : channel ^ 1;
        size_t pad = (size_t)place * ASIC_CHANNELS + pin;
        addresses[channel] =
            much_address(stations[chamber], (uint32_t)pad_at(par, PADS_X + chamber, pad),
                         (uint32_t)pad_at(par, PADS_Y + chamber, pad));
    }
}

static int wire_links(struct much *much, const struct par_container *par, struct error *error)
{
    const struct par_entry *ids = &par->entries[EQUIPMENT_IDS];
    if (check_lengths(par, error) < 0 ||
        channel_map_reserve(&much->map, ids->count, MUCH_LINK_CHANNELS, error) < 0)
        return -1;
    for (const struct par_value *id = ids->values; id < ids->values + ids->count; id++)
        if (channel_map_add_link(&much->map, (uint16_t)id->number, par->file, id->line, error) < 0)
            return -1;
    size_t feb = 0;
    for (size_t list = PLACES; list < PLACES + CHAMBERS; list++)
        for (size_t i = 0; i < par->entries[list].count; i++, feb++)
            if (value_at(par, list, i) >= 0)
                wire_feb(par, chamber_of_link[feb / MUCH_FEBS], value_at(par, list, i),
                         much->map.cabled + feb * ASIC_CHANNELS);
    return channel_map_finish(&much->map, par->file, error);
}

int much_read_par(struct much *much, struct parameter_file *file, struct error *error)
{
    size_t elink = 0;
    for (size_t feb = 0; feb < MUCH_FEBS; feb++)
        for (size_t i = 0; i < elinks_of_feb[feb]; i++)
            much->feb_of_elink[elink++] = (uint8_t)feb;
    struct par_container par;
    int status = par_read(&par, file, "CbmMuchUnpackPar", specs, error);
    if (status == 0)
        status = wire_links(much, &par, error);
    par_free(&par);
    return status;
}

int much_read_mask(struct much *much, struct parameter_file *file, struct error *error)
{
    memset(much->is_masked, 0, sizeof much->is_masked);
    bool is_empty = true;
    for (struct token rest = file_whole_text(file), word; token_next_word(&rest, &word);) {
        int64_t address;
        if (file_integer(file, word, 10, any_address, &address, error) < 0)
            return error_remedy(error, "--much-mask takes decimal addresses and no comments, as in "
                                       "mMuChNoisyChannelMarch2022.txt");
        much_mask(much, (uint32_t)address);
        is_empty = false;
    }
    if (is_empty)
        file_warn(file, 1, "the file is empty");
    return 0;
}
