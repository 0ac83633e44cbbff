/* The tables of the STS, for the code that reads them. */
#ifndef CBM_UNPACKER_DETECTORS_STS_STS_TABLES_H
#define CBM_UNPACKER_DETECTORS_STS_STS_TABLES_H

#include "unpacker/core/content.h"
#include "unpacker/detectors/sts/rules/cabling.h"

enum sts_column {
    STS_TIME,
    STS_MODULE,
    STS_CHANNEL,
    STS_ADC,
};

/* A row for each e-link that leads to a module, in the order of the links. All are uint32_t. */
enum sts_cabling_column {
    STS_CABLING_EQUIPMENT,
    STS_CABLING_ELINK,
    STS_CABLING_FEB,
    STS_CABLING_POSITION,
    STS_CABLING_MODULE,
    STS_CABLING_N_SIDE,
    STS_CABLING_PULSER,
    STS_CABLING_COLUMNS
};

/* The pulser table has the columns and the addresses of the digis. */
extern const struct table_spec sts_digi_table, sts_pulser_table, sts_cabling_table;

extern const struct rra_codec sts_rra_codec;

/* The columns of either, with their types. */
struct sts_columns {
    uint32_t *time;
    uint16_t *module, *channel;
    uint8_t *adc;
};

static inline struct sts_columns sts_columns(const struct table *table)
{
    return (struct sts_columns){
        (uint32_t *)table->columns[STS_TIME], (uint16_t *)table->columns[STS_MODULE],
        (uint16_t *)table->columns[STS_CHANNEL], (uint8_t *)table->columns[STS_ADC]};
}

/* Adds the digis, the pulser digis behind them if wanted, and the cabling. */
int sts_add_tables(struct content *content, const struct cabling *cabling, bool has_pulser,
                   struct error *error);

#endif
