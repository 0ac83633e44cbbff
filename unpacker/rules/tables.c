#include "unpacker/rules/tables.h"

#include <stdlib.h>

static uint32_t route_of(const struct cabling_link *link, uint32_t number)
{
    if (number >= link->elink_count)
        return ROUTE_OUT_OF_RANGE;
    const struct cabling_elink *elink = &link->elinks[number];
    if (elink->module == UNCONNECTED)
        return ROUTE_UNCONNECTED;
    uint32_t channel = ASIC_CHANNELS * (uint32_t)elink->position;
    if (elink->p_side)
        channel ^= MODULE_CHANNELS - 1;
    return (uint32_t)elink->module << PAYLOAD_MODULE_SHIFT | channel << PAYLOAD_CHANNEL_SHIFT;
}

struct link_table *tables_make(const struct cabling *cabling)
{
    struct link_table *tables = aligned_alloc(64, cabling->link_count * sizeof *tables);
    for (size_t link = 0; tables && link < cabling->link_count; link++)
        for (uint32_t elink = 0; elink < ELINK_VALUES; elink++)
            tables[link].route[elink] = route_of(&cabling->links[link], elink);
    return tables;
}
