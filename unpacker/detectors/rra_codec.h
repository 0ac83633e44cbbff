/* How the rows of a table lie in CbmRoot's .rra files. The format (formats/rra/) knows the records
 * and the lists in them; a table's codec turns its rows into the elements of one list, and back. */
#ifndef CBM_UNPACKER_DETECTORS_RRA_CODEC_H
#define CBM_UNPACKER_DETECTORS_RRA_CODEC_H

#include "unpacker/core/content.h"

/* The lists of a record, in their order. formats/rra/rra_layout.c has the sizes of the elements. */
enum rra_list {
    RRA_BMON,
    RRA_STS,
    RRA_MUCH,
    RRA_TRD2D,
    RRA_TRD,
    RRA_TOF,
    RRA_RICH,
    RRA_EVENTS,
    RRA_CLUSTERS,
    RRA_HITS,
    RRA_LISTS = RRA_HITS + 6
};

/* Elements of a list. They are not aligned. */
struct rra_elements {
    const uint8_t *bytes;
    size_t count;
    uint32_t *addresses;               /* one for each, for `decode` to fill */
    size_t partition, partition_count; /* in a list with partitions; `addresses` is then filled */
};

struct batch;

struct rra_codec {
    enum rra_list list;
    /* Writes an element for each row. May fail for a value that has no place there. Events need
     * neither function: the format makes them of the tables that their ranges name. */
    int (*encode)(const struct table *table, const uint32_t *addresses, uint8_t *elements,
                  struct error *error);
    /* Fills all columns of `rows` but that of the address, which the format numbers. Returns false
     * if an element has a value that no row can hold. */
    bool (*decode)(const struct rra_elements *elements, const struct table *rows);

    /* The rest may be left out. Whether a file of this content gets the table. */
    bool (*applies)(const struct content *content);
    /* A list with partitions has this many rounds of them, each through all of the table's
     * addresses. The rows of a timeslice are in the order of their partitions. */
    size_t rounds;
    size_t (*round_of)(const struct table *table, size_t row); /* needed for more than one */
    /* For a list with partitions, once it has been read. The batch has all such lists up to it. */
    int (*finish_record)(const struct content *content, struct batch *batch, struct error *error);
};

#endif
