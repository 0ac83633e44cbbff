/* Which e-link of which link reads which ASIC of which module. */
#ifndef CBM_UNPACKER_CABLING_H
#define CBM_UNPACKER_CABLING_H

#include "common/error.h"
#include "unpacker/detectors/sts/rules/word.h"

#include <stddef.h>

#define CABLING_CHOICES                                                                            \
    "choose mcbm2021, or mcbm2022 for runs 2060 to 2610, or name CbmRoot's readout file"

enum {
    UNCONNECTED = -1,
    MAX_MODULES = 1 << 14,
    MAX_FEBS = 1 << 15,
    MAX_LINKS = 1 << 13,
};

struct cabling_elink {
    int32_t feb;      /* numbered through all links; UNCONNECTED if there is none */
    int32_t module;   /* index into `addresses`; UNCONNECTED makes the rest meaningless */
    uint8_t position; /* of the ASIC on its FEB */
    bool p_side;
    bool pulser;
};

struct cabling_link {
    uint16_t equipment;
    uint32_t elink_count; /* higher e-links are out of range */
    struct cabling_elink elinks[ELINK_VALUES];
};

struct cabling {
    char *name;
    uint32_t *addresses; /* of the modules */
    size_t module_count;
    struct cabling_link *links;
    size_t link_count;               /* at least 1 */
    size_t feb_count;                /* unconnected ones included */
    uint8_t (*adc_maps)[ADC_VALUES]; /* by FEB, for the production rules; NULL changes no ADC */
};

/* `name` is that of a built-in cabling, in any letter case. Frees everything on failure. */
int cabling_load(struct cabling *cabling, const char *name, struct error *error);
void cabling_free(struct cabling *cabling);

bool cabling_is_built_in(const char *name);

/* NULL if the cabling has no such link. */
const struct cabling_link *cabling_find(const struct cabling *cabling, uint16_t equipment);

#endif
