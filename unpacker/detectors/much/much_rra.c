/* CbmRoot's MUCH digi, of 15 bytes. */
#include "unpacker/detectors/much/much.h"
#include "unpacker/detectors/rra_codec.h"

struct __attribute__((packed, may_alias)) packed_digi {
    uint32_t address;
    uint64_t time;
    uint16_t adc;
    uint8_t is_saturated; /* no unpacker sets it */
};

static int encode(const struct table *table, const uint32_t *addresses, uint8_t *elements,
                  struct error *error)
{
    (void)error;
    const uint64_t *time = table->columns[MAPPED_TIME];
    const uint16_t *channel = table->columns[MAPPED_CHANNEL];
    const uint8_t *adc = table->columns[MAPPED_VALUE];
    struct packed_digi *packed = (struct packed_digi *)elements;
    for (size_t i = 0, rows = table->rows; i < rows; i++)
        packed[i] = (struct packed_digi){addresses[channel[i]], time[i], adc[i], 0};
    return 0;
}

static bool decode(const struct rra_elements *elements, const struct table *rows)
{
    uint64_t *time = rows->columns[MAPPED_TIME];
    uint8_t *adc = rows->columns[MAPPED_VALUE];
    const struct packed_digi *packed = (const struct packed_digi *)elements->bytes;
    for (size_t i = 0; i < elements->count; i++) {
        const struct packed_digi digi = packed[i];
        if (digi.adc >= ADC_VALUES || digi.is_saturated)
            return false;
        elements->addresses[i] = digi.address;
        time[i] = digi.time;
        adc[i] = (uint8_t)digi.adc;
    }
    return true;
}

const struct rra_codec much_rra_codec = {.list = RRA_MUCH, .encode = encode, .decode = decode};
