#include "unpacker/detectors/sts/rules/tables.h"

#include <stdlib.h>

static uint32_t route_of(const struct cabling_link *link, uint32_t number, bool separates_pulser)
{
    if (number >= link->elink_count)
        return ROUTE_OUT_OF_RANGE;
    const struct cabling_elink *elink = &link->elinks[number];
    if (elink->module == UNCONNECTED)
        return ROUTE_UNCONNECTED;
    uint32_t channel = ASIC_CHANNELS * (uint32_t)elink->position;
    if (elink->p_side)
        channel ^= MODULE_CHANNELS - 1;
    return (uint32_t)elink->module << PAYLOAD_MODULE_SHIFT | channel << PAYLOAD_CHANNEL_SHIFT |
           (separates_pulser && elink->pulser ? ROUTE_PULSER : 0);
}

static bool make_codes(struct link_table *table)
{
    uint32_t base_count = 0;
    for (int elink = 0; elink < ELINK_VALUES; elink++) {
        uint32_t position = table->route[elink] >> PAYLOAD_POSITION_SHIFT & (FEB_ASICS - 1);
        uint32_t base = table->route[elink] ^ position << PAYLOAD_POSITION_SHIFT, number = 0;
        while (number < base_count && table->bases[number] != base)
            number++;
        if (number == ROUTE_BASES)
            return false;
        table->bases[number] = base;
        base_count += number == base_count;
        table->codes[elink] = (uint8_t)(ROUTE_BASES * position + number);
    }
    return true;
}

void link_table_finish(struct link_table *table)
{
    table->has_codes = make_codes(table);
}

struct link_table *tables_make(const struct cabling *cabling, bool separates_pulser)
{
    struct link_table *tables =
        aligned_alloc(_Alignof(struct link_table), cabling->link_count * sizeof *tables);
    for (size_t link = 0; tables && link < cabling->link_count; link++) {
        tables[link] = (struct link_table){0};
        for (uint32_t elink = 0; elink < ELINK_VALUES; elink++) {
            uint32_t route = route_of(&cabling->links[link], elink, separates_pulser);
            tables[link].route[elink] = route;
            tables[link].has_pulser |= (route & ROUTE_OUT_OF_RANGE) == ROUTE_PULSER;
        }
        link_table_finish(&tables[link]);
    }
    return tables;
}
