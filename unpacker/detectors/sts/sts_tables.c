#include "unpacker/detectors/sts/sts_tables.h"

// clang-format off
#define DIGI_COLUMNS {                                                                             \
    [STS_TIME] = {.name = "time", .type = TYPE_U32, .limit = TIME_LIMIT},                         \
    [STS_MODULE] = {.name = "module", .type = TYPE_U16, .role = ROLE_ADDRESS,                     \
                    .limit = MAX_MODULES},                                                         \
    [STS_CHANNEL] = {.name = "channel", .type = TYPE_U16, .limit = MODULE_CHANNELS},              \
    [STS_ADC] = {.name = "adc", .type = TYPE_U8, .limit = ADC_VALUES}}
// clang-format on

static const char *remark_on_address(uint32_t address)
{
    return address == 0x101ffff2 ? "CbmRoot's unconnected e-links" : NULL;
}

const struct table_spec sts_digi_table = {
    .name = "sts",
    .kind = "digis",
    .group = "/digis",
    .prefix = "",
    .origin_step = EPOCH_NS,
    .is_time_ordered = true,
    .rra = &sts_rra_codec,
    .address_group = "/modules",
    .remark_on_address = remark_on_address,
    .columns = DIGI_COLUMNS,
};

const struct table_spec sts_pulser_table = {
    .name = "pulser",
    .kind = "digis",
    .group = "/pulser",
    .prefix = "pulser_",
    .origin_step = EPOCH_NS,
    .is_time_ordered = true,
    .address_group = "/modules",
    .remark_on_address = remark_on_address,
    .columns = DIGI_COLUMNS,
};

const struct table_spec sts_cabling_table = {
    .name = "cabling",
    .kind = "sts",
    .group = "/cabling",
    .columns =
        {
            [STS_CABLING_EQUIPMENT] = {.name = "equipment", .type = TYPE_U32},
            [STS_CABLING_ELINK] = {.name = "elink", .type = TYPE_U32, .limit = ELINK_VALUES},
            [STS_CABLING_FEB] = {.name = "feb", .type = TYPE_U32},
            [STS_CABLING_POSITION] = {.name = "position", .type = TYPE_U32, .limit = FEB_ASICS},
            [STS_CABLING_MODULE] = {.name = "module", .type = TYPE_U32, .role = ROLE_ADDRESS},
            [STS_CABLING_N_SIDE] = {.name = "n_side", .type = TYPE_U32},
            [STS_CABLING_PULSER] = {.name = "pulser", .type = TYPE_U32},
        },
};

static void add_elinks(struct table *table, const struct cabling_link *link)
{
    for (uint32_t number = 0; number < link->elink_count; number++) {
        const struct cabling_elink *elink = &link->elinks[number];
        if (elink->module == UNCONNECTED)
            continue;
        const uint32_t row[STS_CABLING_COLUMNS] = {
            link->equipment,         number,         (uint32_t)elink->feb, elink->position,
            (uint32_t)elink->module, !elink->p_side, elink->pulser};
        for (size_t column = 0; column < STS_CABLING_COLUMNS; column++)
            ((uint32_t *)table->columns[column])[table->rows] = row[column];
        table->rows++;
    }
}

int sts_add_tables(struct content *content, const struct cabling *cabling, bool has_pulser,
                   struct error *error)
{
    const struct table_spec *const specs[] = {&sts_digi_table, &sts_pulser_table};
    for (size_t i = 0; i < (has_pulser ? 2 : 1); i++)
        if (content_set_addresses(content, content_add(content, specs[i]), cabling->addresses,
                                  cabling->module_count, error) < 0)
            return -1;
    struct table *table = content_add_constant(content, &sts_cabling_table,
                                               cabling->link_count * ELINK_VALUES, error);
    for (size_t link = 0; table && link < cabling->link_count; link++)
        add_elinks(table, &cabling->links[link]);
    return table ? 0 : -1;
}
