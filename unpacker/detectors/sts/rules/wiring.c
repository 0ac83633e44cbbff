#include "unpacker/detectors/sts/rules/wiring.h"

/* By FEB and by the ASIC's position on a FEB of type A. */
static const uint8_t elink_numbers[LINK_FEBS][FEB_ASICS] = {
    {38, 41, 33, 39, 34, 37, 35, 40}, {31, 28, 32, 36, 22, 29, 19, 30},
    {14, 20, 15, 21, 27, 23, 25, 24}, {5, 16, 6, 17, 7, 26, 13, 18},
    {3, 0, 4, 1, 8, 2, 12, 9},
};
static const uint8_t position_on_type_b[FEB_ASICS] = {6, 7, 4, 5, 2, 3, 0, 1};

struct elink_table wiring_standard_elinks(void)
{
    struct elink_table table = {.count = LINK_ELINKS};
    for (int elink = 0; elink < LINK_ELINKS; elink++)
        table.targets[elink].feb = UNCONNECTED;
    for (int feb = 0; feb < LINK_FEBS; feb++)
        for (int asic = 0; asic < FEB_ASICS; asic++)
            table.targets[elink_numbers[feb][asic]] =
                (struct elink_target){feb, {(uint8_t)asic, position_on_type_b[asic]}};
    return table;
}

struct cabling_link *wiring_add_link(struct cabling *cabling, uint16_t equipment,
                                     const struct elink_table *table, const struct feb_wiring *febs,
                                     size_t feb_count)
{
    struct cabling_link *link = &cabling->links[cabling->link_count++];
    link->equipment = equipment;
    link->elink_count = table->count;
    for (uint32_t number = 0; number < ELINK_VALUES; number++) {
        const struct elink_target *target = &table->targets[number];
        struct cabling_elink *elink = &link->elinks[number];
        *elink = (struct cabling_elink){.feb = UNCONNECTED, .module = UNCONNECTED};
        if (number >= table->count || target->feb == UNCONNECTED)
            continue;
        const struct feb_wiring *feb = &febs[target->feb];
        *elink = (struct cabling_elink){
            .feb = (int32_t)cabling->feb_count + target->feb,
            .module = feb->module,
            .position = target->positions[feb->type_b],
            .p_side = feb->p_side,
            .pulser = feb->pulser,
        };
    }
    cabling->feb_count += feb_count;
    return link;
}
