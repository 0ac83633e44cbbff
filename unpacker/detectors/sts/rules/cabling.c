#include "unpacker/detectors/sts/rules/cabling.h"

#include "unpacker/detectors/sts/rules/wiring.h"

#include <stdlib.h>
#include <strings.h>

enum {
    LINKS = 5
};

enum feb_traits {
    N_A = 0,
    N_B = 1,
    P_A = 2,
    P_B = N_B | P_A,
    PULSER = 4
};

/* Address 0 is an unconnected FEB. */
static const struct feb {
    uint32_t address;
    unsigned traits;
} febs[LINKS][LINK_FEBS] = {
    // clang-format off
    {{0, 0},                     {0x10018002, N_B}, {0x10018002, P_A}, {0x10008002, N_B}, {0x10008002, P_A}},
    {{0x10107c02, N_A | PULSER}, {0x10018402, N_A}, {0x10018402, P_B}, {0x10008402, N_A}, {0x10008402, P_B}},
    {{0x101ffc02, N_B | PULSER}, {0x10018412, N_B}, {0x10018412, P_A}, {0x10008412, N_B}, {0x10008412, P_A}},
    {{0x10028812, P_B},          {0x10018812, N_A}, {0x10018812, P_B}, {0x10008812, N_A}, {0x10008812, P_B}},
    {{0x10018012, N_A},          {0x10018012, P_B}, {0x10008012, N_A}, {0x10008012, P_B}, {0x10028812, N_A}},
    // clang-format on
};

static const struct built_in {
    const char *name;
    uint16_t equipment[LINKS]; /* of each row of `febs` */
} built_ins[] = {
    {"mcbm2021", {0x1003, 0x1002, 0x1006, 0x1005, 0x1004}},
    {"mcbm2022", {0x1003, 0x1002, 0x1006, 0x1004, 0x1005}},
    {0},
};

static int32_t module_index(struct cabling *cabling, uint32_t address)
{
    size_t index = 0;
    while (index < cabling->module_count && cabling->addresses[index] != address)
        index++;
    if (index == cabling->module_count)
        cabling->addresses[cabling->module_count++] = address;
    return (int32_t)index;
}

static void wire_link(struct cabling *cabling, int row, uint16_t equipment)
{
    struct feb_wiring wiring[LINK_FEBS];
    for (int number = 0; number < LINK_FEBS; number++) {
        const struct feb *feb = &febs[row][number];
        wiring[number] = (struct feb_wiring){
            .module = feb->address ? module_index(cabling, feb->address) : UNCONNECTED,
            .p_side = feb->traits & P_A,
            .type_b = feb->traits & N_B,
            .pulser = feb->traits & PULSER,
        };
    }
    struct elink_table table = wiring_standard_elinks();
    wiring_add_link(cabling, equipment, &table, wiring, LINK_FEBS);
}

static const struct built_in *find_built_in(const char *name)
{
    const struct built_in *built_in = built_ins;
    while (built_in->name && strcasecmp(built_in->name, name) != 0)
        built_in++;
    return built_in->name ? built_in : NULL;
}

bool cabling_is_built_in(const char *name)
{
    return find_built_in(name) != NULL;
}

int cabling_load(struct cabling *cabling, const char *name, struct error *error)
{
    *cabling = (struct cabling){0};
    const struct built_in *built_in = find_built_in(name);
    if (!built_in) {
        error_set(error, ERROR_USAGE, "--readout %s: no such cabling", name);
        return error_remedy(error, CABLING_CHOICES);
    }
    cabling->name = strdup(built_in->name);
    cabling->addresses = calloc(LINKS * LINK_FEBS, sizeof *cabling->addresses);
    cabling->links = calloc(LINKS, sizeof *cabling->links);
    if (!cabling->name || !cabling->addresses || !cabling->links) {
        cabling_free(cabling);
        return error_no_memory(error);
    }
    for (int row = 0; row < LINKS; row++)
        wire_link(cabling, row, built_in->equipment[row]);
    return 0;
}

void cabling_free(struct cabling *cabling)
{
    free(cabling->name);
    free(cabling->addresses);
    free(cabling->links);
    free(cabling->adc_maps);
    *cabling = (struct cabling){0};
}

const struct cabling_link *cabling_find(const struct cabling *cabling, uint16_t equipment)
{
    for (size_t i = 0; i < cabling->link_count; i++)
        if (cabling->links[i].equipment == equipment)
            return &cabling->links[i];
    return NULL;
}
