/* A cabling that gives each channel of each link an address. A digi holds a row of the list of
 * addresses, which has the distinct ones in rising order, and 0 in row 0. */
#ifndef CBM_UNPACKER_DETECTORS_WORDS_CHANNEL_MAP_H
#define CBM_UNPACKER_DETECTORS_WORDS_CHANNEL_MAP_H

#include "unpacker/core/content.h"
#include "unpacker/parameters/parameter_file.h"

enum {
    MAX_MAPPED_LINKS = 1024,
    MAX_MAPPED_ADDRESSES = MAX_ADDRESSES - 2, /* decoders may use the last two rows as marks */
    ROW_OF_NO_ADDRESS = 0,
};

/* The columns of these detectors' digis. */
enum {
    MAPPED_TIME,
    MAPPED_CHANNEL,
    MAPPED_VALUE
};

/* Starts as {0}. */
struct channel_map {
    const char *path; /* of its file, which outlives it */
    size_t link_count, link_channels;
    uint16_t *equipment;
    uint32_t *cabled; /* the address of each channel, link by link; 0 at first */

    /* These follow from `cabled`. */
    uint32_t *addresses;
    size_t address_count;
    uint16_t *rows;
};

extern const struct quantity equipment_id, any_address;

/* Makes room for that many links, which channel_map_add_link then adds. */
int channel_map_reserve(struct channel_map *map, size_t links, size_t link_channels,
                        struct error *error);
/* Refuses a link that is there already. */
int channel_map_add_link(struct channel_map *map, uint16_t equipment,
                         const struct parameter_file *file, unsigned line, struct error *error);
/* Makes `addresses` and `rows`. */
int channel_map_finish(struct channel_map *map, const struct parameter_file *file,
                       struct error *error);
void channel_map_free(struct channel_map *map);

/* Returns -1 if no channel has that address. */
int32_t channel_map_row(const struct channel_map *map, uint32_t address);

struct instance;

/* Gives the instance its links, and adds the table of digis with its addresses. */
int channel_map_publish(const struct channel_map *map, struct instance *instance,
                        struct content *content, struct error *error);

#endif
