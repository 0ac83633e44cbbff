/* Finds the walk table of a module by its address, which a cabling may list more than once. */
#ifndef CBM_UNPACKER_MODULE_INDEX_H
#define CBM_UNPACKER_MODULE_INDEX_H

#include "unpacker/detectors/sts/rules/calibration.h"

struct module_index {
    uint64_t *keys; /* sorted; the address above the module's number */
    size_t count;
    struct module_walk *walks;
};

/* Only the bits 20:4 of a module's address vary. */
static inline bool is_module_address(uint32_t address)
{
    return (address & ~UINT32_C(0x1FFFF0)) == UINT32_C(0x10000002);
}

int module_index_open(struct module_index *index, const struct cabling *cabling,
                      struct calibration *calibration, struct error *error);

/* That of the first module with this address, or NULL. */
struct module_walk *module_index_find(const struct module_index *index, uint32_t address);

/* Hands each table on to the other modules with its address, and frees the index. */
void module_index_close(struct module_index *index);

#endif
