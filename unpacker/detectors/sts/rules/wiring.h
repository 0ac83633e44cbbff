/* Makes a link of a cabling from its FEBs and a table of e-links, as CbmRoot describes them. */
#ifndef CBM_UNPACKER_WIRING_H
#define CBM_UNPACKER_WIRING_H

#include "unpacker/detectors/sts/rules/cabling.h"

enum {
    LINK_FEBS = 5,
    LINK_ELINKS = 42,
};

struct elink_table {
    uint32_t count;
    struct elink_target {
        int32_t feb;          /* within the link; UNCONNECTED if there is none */
        uint8_t positions[2]; /* of the ASIC on a FEB of type A and of type B */
    } targets[ELINK_VALUES];
};

struct feb_wiring {
    int32_t module; /* UNCONNECTED makes the rest meaningless */
    bool p_side, type_b, pulser;
};

/* That of a link with five FEBs, which applies wherever no table is given. */
struct elink_table wiring_standard_elinks(void);

/* Appends a link, for which `cabling->links` must have room. It takes the next `feb_count` FEB
 * numbers. `febs` must hold every FEB that the table names. */
struct cabling_link *wiring_add_link(struct cabling *cabling, uint16_t equipment,
                                     const struct elink_table *table, const struct feb_wiring *febs,
                                     size_t feb_count);

#endif
