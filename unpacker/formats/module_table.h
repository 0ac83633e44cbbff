/* Numbers module addresses in the order in which they turn up. */
#ifndef CBM_UNPACKER_MODULE_TABLE_H
#define CBM_UNPACKER_MODULE_TABLE_H

#include "unpacker/detectors/sts/rules/cabling.h"

enum {
    MODULE_SLOT_BITS = 15,
    MODULE_SLOTS = 1 << MODULE_SLOT_BITS
};

_Static_assert(MODULE_SLOTS == 2 * MAX_MODULES, "half of the slots stay free");

/* Starts as {0}. */
struct module_table {
    size_t count;
    uint32_t addresses[MAX_MODULES];
    uint16_t slots[MODULE_SLOTS]; /* a number plus 1, or 0 */
};

/* Adds the address if it is new. Returns its number, or -1 if the table is full. */
static inline int module_table_number(struct module_table *table, uint32_t address,
                                      struct error *error)
{
    uint32_t slot = address * UINT32_C(0x9e3779b1) >> (32 - MODULE_SLOT_BITS);
    for (; table->slots[slot]; slot = (slot + 1) % MODULE_SLOTS)
        if (table->addresses[table->slots[slot] - 1] == address)
            return table->slots[slot] - 1;
    if (table->count == MAX_MODULES)
        return error_set(error, ERROR_TOO_LARGE, "more than %d module addresses", MAX_MODULES);
    table->addresses[table->count++] = address;
    table->slots[slot] = (uint16_t)table->count;
    return (int)table->count - 1;
}

#endif
